package mobileapi

import (
	"bufio"
	"encoding/csv"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

func (s *Server) export(x *exchange) (any, error) {
	q, err := x.historyQuery()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(x.w, 64<<10)
	var write func(Approval) error
	format := x.FormValue("format")
	switch format {
	case "jsonl":
		x.w.Header().Set("Content-Type", "application/jsonl")
		lines := jsontext.NewEncoder(out, encoding)
		write = func(a Approval) error { return json.MarshalEncode(lines, &a) }
	case "csv":
		x.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		write = csvWriter(out)
	default:
		return nil, invalid("format must be jsonl or csv")
	}
	x.w.Header().Set("Content-Disposition", "attachment; filename=airlock-history."+format)
	for approval, err := range s.past(x.Context(), q) {
		if err != nil || write(approval) != nil {
			panic(http.ErrAbortHandler) // so that part of an export cannot pass for all of it
		}
	}
	_ = out.Flush() // fails only when the client has gone
	return nil, nil
}

func csvWriter(out *bufio.Writer) func(Approval) error {
	// Without the byte order mark, Excel takes UTF-8 for a local code page.
	_, _ = io.WriteString(out, "\uFEFFid,created,resolved,wait_ms,agent,project,session,tool,args,rule,status,decided_by,decided_via,reason,edited_args,outcome,error,cut\n")
	table := csv.NewWriter(out) // shares out, which is already buffered
	return func(a Approval) error {
		row := []string{
			a.ID, a.CreatedAt.UTC().Format(time.RFC3339), a.ResolvedAt.UTC().Format(time.RFC3339),
			strconv.FormatInt(a.ResolvedAt.Sub(a.CreatedAt.Time).Milliseconds(), 10),
			a.AgentID, a.Project, a.Session, a.Tool, string(a.Args), a.Rule, a.Status, a.DecidedBy, a.DecidedVia,
			a.Reason, a.EditedArgsText, a.Outcome, a.Error, strconv.FormatBool(a.Cut),
		}
		for i, cell := range row {
			row[i] = spreadsheetText(cell)
		}
		return table.Write(row)
	}
}

// spreadsheetText keeps a cell from being read as a formula.
func spreadsheetText(cell string) string {
	cell = gateway.VisibleLine(cell)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
