package gateway

// An Inspector knows the tools behind the gate, which a [Policy] does not. Its
// methods must be safe for concurrent use.
type Inspector interface {
	// Review may change the policy's verdict, before grants apply.
	Review(Call, Verdict) Verdict
	// Check says why a call's arguments cannot work. It spares a person from being
	// asked about such a call, and from making one with an edit.
	Check(Call) error
}

// Inspect puts an inspector in force for every way in, in place of any earlier one.
func (g *Gate) Inspect(inspector Inspector) { g.inspector.Store(&inspector) }

func (g *Gate) reviewed(call Call, verdict Verdict) Verdict {
	if inspector := g.inspector.Load(); inspector != nil {
		return (*inspector).Review(call, verdict)
	}
	return verdict
}

// misfit is what the log says of a call that fails its check. The inspector's own
// words are only for the caller, since they may quote a secret.
func misfit() Verdict {
	return Verdict{Rule: "arguments", Reason: "the tool cannot run with these arguments"}
}

func (g *Gate) checkArgs(call Call) error {
	if inspector := g.inspector.Load(); inspector != nil {
		if err := (*inspector).Check(call); err != nil {
			return Verdict{Rule: misfit().Rule, Reason: err.Error()}.blocked()
		}
	}
	return nil
}
