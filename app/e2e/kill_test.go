//go:build unix

package e2e

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

var (
	kills = flag.Int("kills", 25, "how often TestKillsBreakNoPromise kills the gate")
	seed  = flag.Uint64("seed", 1, "the seed of its choices; 0 picks one")
)

const approvers = 5

func TestKillsBreakNoPromise(t *testing.T) {
	w, s := newWorld(t), &storm{sent: map[run]int{}, requests: map[string]*sighting{}}
	seed := cmp.Or(*seed, rand.Uint64())
	t.Logf("to make the same choices again: -seed %d -kills %d", seed, *kills)
	random := rand.New(rand.NewPCG(seed, 0))

	ctx, stop := context.WithCancel(t.Context())
	var everyone sync.WaitGroup
	defer everyone.Wait()
	defer stop()
	for _, name := range crowd {
		own := rand.New(rand.NewPCG(seed, random.Uint64()))
		everyone.Go(func() { s.agent(ctx, name, own) })
	}
	for range approvers {
		own := rand.New(rand.NewPCG(seed, random.Uint64()))
		everyone.Go(func() { s.approver(ctx, own) })
	}

	startUp := 50 * time.Millisecond
	for kill := range *kills {
		// The first kills meet a home that has no database yet.
		if share := random.Float64(); kill < 3 || random.IntN(4) == 0 {
			w.killWhileStarting(time.Duration(share * float64(startUp)))
			continue
		}
		began := time.Now()
		s.gate.Store(new(w.serve()))
		startUp = time.Since(began)
		enough := s.decisions.Load() + random.Int64N(16)
		mcptest.Eventually(t, "decisions", func() bool { return s.decisions.Load() >= enough })
		// A few gates live long enough to wipe and checkpoint their log.
		time.Sleep(time.Duration(random.Int64N(int64(pick[time.Duration](random, 5, 5, 20, 20, 400) * time.Millisecond))))
		s.gate.Store(nil)
		w.signal(syscall.SIGKILL)
	}
	stop()
	everyone.Wait()
	w.serve()

	ledger := append(w.upstreamRuns(), s.ownRuns...)
	t.Logf("%d requests, %d acknowledged decisions, %d calls ran", len(s.requests), s.decisions.Load(), len(ledger))
	if len(s.ownRuns) == 0 || len(ledger) == len(s.ownRuns) {
		t.Error("too little ran to prove anything")
	}
	kept := w.requests()
	s.checkAuthority(t, ledger, kept)
	s.checkNothingLost(t, kept)
	checkRecords(w, ledger)
	w.run("audit", "verify")
}

func (w *world) killWhileStarting(after time.Duration) {
	cmd, output := w.command("serve"), new(strings.Builder)
	cmd.Stderr = output
	check(w.t, cmd.Start())
	time.Sleep(after)
	check(w.t, cmd.Process.Kill())
	if _ = cmd.Wait(); cmd.ProcessState.Exited() {
		w.t.Fatalf("the gate did not start: %s", output)
	}
}

func (w *world) upstreamRuns() (runs []run) {
	for _, line := range w.up.Ledger("tools/call") {
		var got struct {
			Params struct {
				Name      string
				Arguments json.RawMessage
			}
		}
		check(w.t, json.Unmarshal([]byte(line), &got))
		runs = append(runs, run{got.Params.Name, string(got.Params.Arguments)})
	}
	return runs
}

// checkAuthority matches each run, byte for byte, with an allowed call or an approval of its own.
func (s *storm) checkAuthority(t *testing.T, ledger []run, kept map[string]mobileapi.Approval) {
	permits := map[run]int{}
	for call, times := range s.sent {
		if call.tool == "echo" {
			permits[call] = times
		}
	}
	for id, seen := range s.requests {
		standing := seen.acknowledged
		if standing == nil { // the gate only gets to say which of these it took
			standing = slices.DeleteFunc(seen.unanswered, func(d mobileapi.Decision) bool { return !stands(d, kept[id]) })
		}
		if len(standing) > 0 && standing[0].Decision == "approved" {
			permits[run{"write", cmp.Or(string(standing[0].Args), seen.args)}]++
		}
	}
	for call, times := range tally(ledger) {
		if permits[call] == 0 {
			t.Errorf("%s ran, and nobody approved that", call)
		} else if times > permits[call] {
			t.Errorf("%s ran %d times, with leave for %d", call, times, permits[call])
		}
	}
}

func stands(decision mobileapi.Decision, request mobileapi.Approval) bool {
	return request.Status == decision.Decision && request.EditedArgsText == string(decision.Args)
}

func tally(runs []run) map[run]int {
	times := map[run]int{}
	for _, call := range runs {
		times[call]++
	}
	return times
}

func (s *storm) checkNothingLost(t *testing.T, kept map[string]mobileapi.Approval) {
	for id, seen := range s.requests {
		request, found := kept[id]
		switch {
		case !found:
			t.Errorf("request %s was lost", id)
		case request.Outcome == "running":
			t.Errorf("request %s still runs after a restart", id)
		case len(seen.acknowledged) > 1:
			t.Errorf("request %s was decided %d times", id, len(seen.acknowledged))
		case len(seen.acknowledged) == 1 && !stands(seen.acknowledged[0], request):
			t.Errorf("request %s was acknowledged as %s %s, and is now %s %s",
				id, seen.acknowledged[0].Decision, seen.acknowledged[0].Args, request.Status, request.EditedArgsText)
		}
	}
}

// checkRecords finds a release in the log for each run, and an outcome for each release.
// A record written after its call would be missing here whenever a kill fell between the two.
func checkRecords(w *world, ledger []run) {
	releases, unfinished := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(w.run("audit", "--json")) {
		var record gateway.Record
		check(w.t, json.Unmarshal([]byte(line), &record))
		switch record.Event {
		case gateway.RecordAllowed, gateway.RecordSpent:
			releases[record.Tool+record.Digest]++
			unfinished[record.ID] = true
		case gateway.RecordFinished:
			delete(unfinished, record.ID)
		}
	}
	for call, times := range tally(ledger) {
		if recorded := releases[fmt.Sprintf("up/%s%x", call.tool, sha256.Sum256([]byte(call.args)))]; recorded < times {
			w.t.Errorf("%s ran %d times, and is recorded %d times", call, times, recorded)
		}
	}
	for id := range unfinished {
		w.t.Errorf("call %s was released, and has no outcome", id)
	}
}

// requests returns all that the gate has, pending or past, by id.
func (w *world) requests() map[string]mobileapi.Approval {
	all, err := w.approver().Pending(w.t.Context())
	check(w.t, err)
	for query := (url.Values{"limit": {"500"}}); ; {
		page, err := w.approver().History(w.t.Context(), query)
		check(w.t, err)
		if all = append(all, page.Approvals...); page.Next == "" {
			break
		}
		query.Set("cursor", page.Next)
	}
	byID := map[string]mobileapi.Approval{}
	for _, request := range all {
		byID[request.ID] = request
	}
	return byID
}
