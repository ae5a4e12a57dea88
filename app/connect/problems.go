package connect

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// A Problem leaves an agent ungated, stuck or asking twice.
type Problem struct {
	What, Fix string
}

func (p Problem) String() string {
	if p.Fix == "" {
		return p.What + "."
	}
	return p.What + ". " + p.Fix + "."
}

func (c Client) reconnect(hooks []installed) string {
	command := "airlock connect " + c.ID
	var present Invocation
	if len(hooks) > 0 {
		present = hooks[0].Invocation
	}
	if present.Agent != "" {
		command += " --agent " + quote(present.Agent, false)
	}
	if present.URL != "" {
		command += " --url " + quote(present.URL, false)
	}
	if deadline := present.KeptDeadline(); deadline != DefaultDeadline {
		command += " --deadline " + short(deadline)
	}
	return "Run `" + command + "`"
}

// Problems returns what is wrong with the client's hook, going by files alone.
func (c Client) Problems() (problems []Problem) {
	doc, err := c.load()
	if err != nil {
		return []Problem{{"Airlock " + err.Error(), ""}}
	}
	hooks := c.hooksIn(doc)
	for _, event := range c.events() {
		for _, fault := range c.faults(event, hooks) {
			problems = append(problems, Problem{fault, c.reconnect(hooks)})
		}
		if len(hooks) == 0 {
			return problems
		}
	}
	return slices.Concat(slices.Compact(problems), c.unreadable(doc), c.switchedOff(c, hooks))
}

func (c Client) faults(event string, all []installed) (faults []string) {
	hooks := slices.DeleteFunc(slices.Clone(all), func(h installed) bool { return h.event != event })
	switch {
	case len(hooks) == 0 && event == c.gateEvent:
		return []string{"The hook is not in " + c.path() + ", so nothing is gated"}
	case len(hooks) == 0:
		return []string{"The " + event + " hook is missing, so the agent may ask again or not hear of an edit"}
	case len(hooks) > 1:
		return []string{"The " + event + " hook is installed more than once, so you may be asked twice"}
	case event != c.gateEvent:
		return nil
	}
	h := hooks[0]
	if _, err := exec.LookPath(h.Program); err != nil {
		faults = append(faults, "The hook's program, "+h.Program+", is missing or cannot be run")
	}
	if h.invalid != nil {
		return append(faults, fmt.Sprintf("The hook's command line is wrong (%v), so every call is denied", h.invalid))
	}
	if h.Client != c.ID {
		return append(faults, fmt.Sprintf("The hook is the one for %q, whose answers %s may ignore", h.Client, c.Name))
	}
	if matcher := textOf(member(h.group, "matcher")); !slices.Contains([]string{"", "*", ".*"}, matcher) {
		faults = append(faults, fmt.Sprintf("The hook sees only the tools that match %q", matcher))
	}
	if member(h.entry, "if") != nil || literalOf(member(h.entry, "async")).Bool() {
		faults = append(faults, "The hook has an `if` or `async` setting, so calls can run without it")
	}
	timeout := time.Duration(literalOf(member(h.entry, c.timeoutKey)).Float() * float64(c.timeoutUnit))
	if h.Deadline == 0 || timeout == 0 {
		faults = append(faults, "The hook needs both a --deadline and a longer "+c.timeoutKey+" to wait for you safely")
	} else if timeout <= h.Deadline {
		faults = append(faults, fmt.Sprintf("The client's timeout of %s is too short for the hook's deadline of %s, and a hook that times out may let the call run",
			short(timeout), short(h.Deadline)))
	}
	if c.failClosed != nil && string(literalOf(member(h.entry, c.failClosed.key))) != c.failClosed.json {
		faults = append(faults, fmt.Sprintf("The hook lacks %q: %s, so a call runs if the hook fails", c.failClosed.key, c.failClosed.json))
	}
	return faults
}

// unreadable finds what makes the client itself reject its settings file.
func (c Client) unreadable(doc *document) (problems []Problem) {
	comments, commas := extensions(&doc.root)
	for _, found := range []struct {
		rejected  bool
		what, fix string
	}{
		{doc.bom && !c.readsBOM, "a byte order mark", "Save it as UTF-8 without one"},
		{comments && !c.readsComments, "comments", "Take them out"},
		{commas, "a trailing comma", "Take it out"},
	} {
		if found.rejected {
			problems = append(problems, Problem{fmt.Sprintf("%s has %s, so %s does not load it and nothing is gated", c.path(), found.what, c.Name), found.fix})
		}
	}
	return problems
}

// Hook returns the command line of the client's hook, if it has a usable one.
func (c Client) Hook() (Invocation, bool) {
	if doc, err := c.load(); err == nil {
		for _, h := range c.hooksIn(doc) {
			if h.event == c.gateEvent && h.invalid == nil {
				return h.Invocation, true
			}
		}
	}
	return Invocation{}, false
}

// Examine returns the client's [Client.Problems], and those that only its gate, its
// own program or the working directory can tell of.
func (c Client) Examine(ctx context.Context) []Problem {
	problems := c.Problems()
	i, ok := c.Hook()
	if !ok {
		return problems
	}
	switch {
	case c.ID == "codex" && len(problems) == 0:
		problems = askCodex(ctx, c)
	case c.ID == "gemini":
		problems = append(problems, geminiDistrust(c)...)
	}
	return append(problems, i.Probe(ctx)...)
}

// Probe asks the hook's gate whether it would take calls.
func (i Invocation) Probe(ctx context.Context) []Problem {
	cmd, err := i.Command()
	if err == nil {
		err = cmd.Probe(ctx)
	}
	if err != nil {
		return []Problem{{"Every call is denied for now: " + err.Error(), ""}}
	}
	return nil
}
