//go:build unix

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/mobileapi"
)

var kills = flag.Int("kills", 25, "how often TestKillsBreakNoPromise kills the gate")

// A storm is agents and approvers at work on a gate that keeps dying.
type storm struct {
	gate         atomic.Pointer[home.Gate]
	acknowledged sync.Map // decisions, by request id
	decisions    atomic.Int64
}

// agent makes each call until it gets an answer, as a model does.
func (s *storm) agent(ctx context.Context, name int) {
	for n := 0; ctx.Err() == nil; {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up_write","arguments":{"text":"%d-%d"}}}`, name, n)
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.gate.Load().AgentURL+"/agents/coder/mcp", strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := bearer(agentToken).RoundTrip(request)
		if err != nil {
			time.Sleep(5 * time.Millisecond)
			continue
		}
		if _, err := io.Copy(io.Discard, response.Body); err == nil {
			n++
		}
		response.Body.Close()
	}
}

func (s *storm) approver(ctx context.Context, random *rand.Rand) {
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		client := &mobileapi.Client{URL: s.gate.Load().ManagementURL, Token: adminToken}
		pending, _ := client.Pending(ctx)
		for _, request := range pending {
			decision := []mobileapi.Decision{
				{Decision: "denied"}, {Decision: "approved"}, {Decision: "approved", Args: fmt.Appendf(nil, `{"text":"edit-%d"}`, random.Int())},
			}[random.IntN(3)]
			if _, err := client.Decide(ctx, request.ID, decision); err == nil {
				s.acknowledged.Store(request.ID, decision)
				s.decisions.Add(1)
			}
		}
	}
}

func TestKillsBreakNoPromise(t *testing.T) {
	w, s, random := newWorld(t), new(storm), rand.New(rand.NewPCG(1, 2))
	s.gate.Store(new(w.serve()))
	ctx, stop := context.WithCancel(t.Context())
	var crowd sync.WaitGroup
	for i := range 4 {
		crowd.Go(func() { s.agent(ctx, i) })
		crowd.Go(func() { s.approver(ctx, rand.New(rand.NewPCG(3, uint64(i)))) })
	}
	for range *kills {
		for enough, deadline := s.decisions.Load()+1+random.Int64N(12), time.Now().Add(time.Minute); s.decisions.Load() < enough; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("nothing is being decided")
			}
		}
		w.signal(syscall.SIGKILL)
		s.gate.Store(new(w.serve()))
	}
	stop()
	crowd.Wait()
	w.signal(syscall.SIGKILL)
	w.serve()

	spent := map[string]int{} // approvals, by the arguments that they released
	for _, past := range w.history() {
		if told, ok := s.acknowledged.LoadAndDelete(past.ID); ok {
			if decision := told.(mobileapi.Decision); past.Status != decision.Decision || past.EditedArgsText != string(decision.Args) {
				t.Errorf("acknowledged %+v, but the history has %+v", decision, past)
			}
		}
		if past.Outcome == "running" {
			t.Errorf("%s still runs after a restart", past.ID)
		}
		if past.Status == "approved" && past.Outcome != "" && past.Outcome != "not_run" {
			spent[cmp.Or(past.EditedArgsText, string(past.Args))]++
		}
	}
	for id := range s.acknowledged.Range {
		t.Errorf("the acknowledged decision on %s was lost", id)
	}
	ledger := w.up.Ledger("tools/call")
	for _, line := range ledger {
		var ran struct {
			Params struct{ Arguments json.RawMessage }
		}
		check(t, json.Unmarshal([]byte(line), &ran))
		if spent[string(ran.Params.Arguments)]--; spent[string(ran.Params.Arguments)] < 0 {
			t.Errorf("%s ran without an approval of its own", ran.Params.Arguments)
		}
	}
	if t.Logf("%d decisions, %d calls ran", s.decisions.Load(), len(ledger)); len(ledger) == 0 {
		t.Error("nothing ran")
	}
	check(t, w.command("audit", "verify").Run())
}

func (w *world) history() (all []mobileapi.Approval) {
	for query := (url.Values{"limit": {"500"}}); ; {
		page, err := w.approver().History(w.t.Context(), query)
		check(w.t, err)
		if all = append(all, page.Approvals...); page.Next == "" {
			return all
		}
		query.Set("cursor", page.Next)
	}
}
