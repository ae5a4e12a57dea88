package gateway

// A Stage is a point in a call's life. Each call is proposed, then evaluated,
// then approved, blocked or in need of approval. One that needed approval is
// approved or blocked when its caller learns the answer.
type Stage string

// The stages.
const (
	StageProposed         Stage = "proposed"
	StageEvaluated        Stage = "evaluated"
	StageRequiresApproval Stage = "requires_approval"
	StageApproved         Stage = "approved"
	StageBlocked          Stage = "blocked"
)

// A Step reports that a call reached a stage.
type Step struct {
	Stage Stage
	// ID names the call. It changes once, to the request's own, when the call
	// takes over an earlier request or goes to a [Backend].
	ID string
	// Call is the observer's own copy, and may hold secrets.
	Call Call
	// Verdict is zero until the call is evaluated.
	Verdict Verdict
}

func (g *Gate) observe(stage Stage, id string, call Call, verdict Verdict) {
	if g.observer != nil {
		g.observer(Step{Stage: stage, ID: id, Call: call.clone(), Verdict: verdict})
	}
}
