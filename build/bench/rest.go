package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// benchREST times an allowed call through the REST route to the tools, and through the call API.
func benchREST(ctx context.Context, b *bench) error {
	gate, err := b.startAllowingGate(ctx)
	if err != nil {
		return err
	}
	defer gate.stop()
	for _, p := range payloads {
		call := `{"tool":"files/write","args":` + writeArgs(p.size) + "}"
		err := errors.Join(
			b.median("REST tool call, "+p.name, p.runs, func() error {
				_, err := gate.send(ctx, "/agents/bench/tools/invoke", call, `"success":true`)
				return err
			}),
			b.median("Call API: propose, claim and report, "+p.name, p.runs, func() error {
				id, err := gate.propose(ctx, call, "allowed")
				if err == nil {
					_, err = gate.send(ctx, "/calls/"+id+"/claim", "", "notes.txt")
				}
				if err == nil {
					_, err = gate.send(ctx, "/calls/"+id+"/report", `{"outcome":"success"}`, "success")
				}
				return err
			}),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// propose returns the id of a call, which must get the given status.
func (g *gate) propose(ctx context.Context, call, status string) (string, error) {
	answer, err := g.send(ctx, "/calls", call, `"status":"`+status)
	if err != nil {
		return "", err
	}
	var proposal struct {
		ID string `json:"id"`
	}
	err = json.Unmarshal(answer, &proposal)
	return proposal.ID, err
}

// send posts to the agents' listener, and returns the answer if it has the wanted text.
func (g *gate) send(ctx context.Context, path, body, want string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.agentURL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+g.agentToken)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		err = fmt.Errorf("POST %s answered %.300s", path, answer)
	}
	return answer, err
}
