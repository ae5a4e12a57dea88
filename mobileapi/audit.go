package mobileapi

import (
	"cmp"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	defaultAudit = 100
	maxAudit     = 1000
)

// audit lists the records about calls, in the shape of upstream Airlock's rows.
func (s *Server) audit(x *exchange) (any, error) {
	limit, err := x.number("limit", defaultAudit, maxAudit)
	if err != nil {
		return nil, err
	}
	var since time.Time
	if text := x.FormValue("since"); text != "" {
		if since, err = time.Parse(time.RFC3339, text); err != nil {
			return nil, invalid("since must be a time such as 2027-03-09T08:15:42Z")
		}
	}
	agent, tool := x.FormValue("agent"), x.FormValue("tool")
	rows := []AuditRow{}
	for entry, err := range s.config.Store.Log(x.Context(), gateway.LogQuery{NewestFirst: true, Containing: cmp.Or(tool, agent)}) {
		if err != nil {
			return nil, err
		}
		record, err := entry.Record()
		if err != nil {
			return nil, err
		}
		if len(rows) == limit || record.Time.Before(since) {
			break
		}
		if record.Tool != "" && cmp.Or(agent, record.Agent) == record.Agent && cmp.Or(tool, record.Tool) == record.Tool {
			rows = append(rows, auditRowOf(entry.Seq, record))
		}
	}
	return rows, nil
}

func auditRowOf(seq int64, record gateway.Record) AuditRow {
	row := AuditRow{
		ID: seq, Time: Time{record.Time}, AgentID: record.Agent, Tool: record.Tool, Args: cmp.Or(string(record.Args), "{}"),
		Result: cmp.Or(string(record.Outcome), record.Event), RequestID: record.ID, Rule: record.Rule, By: record.By.String(),
	}
	if record.Outcome == gateway.Failed || record.Event == gateway.RecordBlocked {
		row.Error = &record.Reason
	}
	return row
}
