package app

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/gateway"
)

// A replayed call is a logged one, judged again.
type replayed struct {
	ID    string         `json:"id"`
	Agent string         `json:"agent"`
	Tool  string         `json:"tool"`
	Args  jsontext.Value `json:"args,omitzero"`
	Was   gateway.Action `json:"was"`
	Now   gateway.Action `json:"verdict"`
	Rule  string         `json:"rule"`
	// Incomplete says that the log has only part of the arguments, so Now is a guess.
	Incomplete bool `json:"incomplete,omitzero"`
}

// loggedVerdict returns what policy said of a call, before any grant.
func loggedVerdict(record gateway.Record) (action gateway.Action, ok bool) {
	switch {
	case record.Event == gateway.RecordHeld, record.Event == gateway.RecordAllowed && gateway.ByGrant(record.Rule):
		return gateway.Ask, true
	case record.Event == gateway.RecordAllowed:
		return gateway.Allow, true
	}
	// A pause or a limit was not the config's doing.
	return gateway.Deny, record.Event == gateway.RecordBlocked && record.Digest != "" &&
		record.Rule != gateway.RuleLimit && record.Rule != gateway.RulePaused
}

func isIncomplete(record gateway.Record) bool {
	isWhole := fmt.Sprintf("%x", sha256.Sum256(record.Args)) == record.Digest
	return !isWhole && (record.Cut || bytes.Contains(record.Args, []byte(gateway.Mask)))
}

func (e *explainer) replayLog(cmd *cobra.Command, store gateway.Store) error {
	var same, changed, incomplete int
	for entry, err := range store.Log(cmd.Context(), gateway.LogQuery{Containing: e.agent}) {
		if err != nil {
			return err
		}
		if entry.Event() == gateway.RecordFinished {
			continue // half of the log, and not worth decoding
		}
		record, err := entry.Record()
		if err != nil {
			return err
		}
		was, isCall := loggedVerdict(record)
		if !isCall || cmp.Or(e.agent, record.Agent) != record.Agent {
			continue
		}
		verdict := e.policy.Judge(gateway.Call{Agent: record.Agent, Tool: record.Tool, Args: record.Args, Dir: record.Dir, Project: record.Project})
		r := replayed{record.ID, record.Agent, record.Tool, jsontext.Value(record.Args), was, verdict.Action, verdict.Rule, isIncomplete(record)}
		switch {
		case r.Incomplete:
			incomplete++
		case r.Was == r.Now:
			same++
			continue
		default:
			changed++
		}
		if err := e.printReplayed(cmd, r); err != nil {
			return err
		}
	}
	summarize := say
	if e.asJSON {
		summarize = remark
	}
	summarize(cmd, "Logged calls: %d would change, %d would not, and %d cannot be told because the log cut or redacted their arguments.", changed, same, incomplete)
	summarize(cmd, "Paths were resolved on this computer, as it is now. Grants were not applied.")
	return nil
}

func (e *explainer) printReplayed(cmd *cobra.Command, r replayed) error {
	if e.asJSON {
		return printJSON(cmd.OutOrStdout(), r)
	}
	now := r.Now.String()
	if r.Incomplete {
		now += "?"
	}
	say(cmd, "%-8.8s  %-5s -> %-6s  %s  %s  %.120s  [%s]", r.ID, r.Was, now, r.Agent, r.Tool, r.Args, r.Rule)
	return nil
}
