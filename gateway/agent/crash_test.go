package agent_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
	"github.com/airlock/airlock/gateway/store/redis"
	"github.com/airlock/airlock/gateway/store/redis/redistest"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

const (
	orders       = 200
	roleVariable = "AGENT_TEST_ROLE"
)

// A site is where the processes of one test meet.
type site struct{ store, ledger string }

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		fmt.Fprintln(os.Stderr, site{os.Args[1], os.Args[2]}.play(role))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

type closingStore interface {
	gateway.Store
	io.Closer
}

func (s site) open(ctx context.Context) (a *agent.Agent, store closingStore, err error) {
	if strings.HasPrefix(s.store, "redis:") {
		store, err = redis.Open(ctx, s.store)
	} else {
		store, err = sqlite.Open(ctx, s.store)
	}
	if err != nil {
		return nil, nil, err
	}
	a, err = agent.New(ctx, agent.Config{
		Name: "support", Lease: 2 * time.Second, Workers: 4,
		Gate:  gateway.Config{Store: store, Settings: gateway.Settings{Timeout: gateway.NoTimeout}},
		Tools: []agent.Tool{agent.Func("refund", "", agent.Sensitive, s.refund)},
		// The prompt is the arguments, and the model asks again until the refund is made.
		Model: agent.ModelFunc(func(_ context.Context, prompt agent.Prompt) (agent.Message, error) {
			if last := prompt.Messages[len(prompt.Messages)-1]; last.Calls != nil && !last.Calls[0].Result.Failed {
				return agenttest.Echo(prompt), nil
			}
			return agenttest.Call("refund", prompt.Messages[0].Text)(prompt), nil
		}),
	})
	return a, store, err
}

func (s site) refund(ctx context.Context, args refundArgs) (string, error) {
	ledger, err := os.OpenFile(s.ledger, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	defer ledger.Close()
	if _, err := fmt.Fprintf(ledger, "order %d: %s\n", args.Cents, agent.CallID(ctx)); err != nil {
		return "", err
	}
	if args.Cents%50 == 25 {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
	return "refunded", nil
}

// play is a child process. It lives until it is killed, or its parent is.
func (s site) play(role string) error {
	ctx := context.Background()
	a, _, err := s.open(ctx)
	if err != nil {
		return err
	}
	if role == "runner" {
		go a.Serve(ctx)
	} else {
		for order := range orders {
			run, err := a.Run(ctx, fmt.Sprintf(`{"cents":%d,"token":"hunter2hunter2"}`, order))
			if run.Status != agent.Suspended {
				return fmt.Errorf("the run is %s: %w", run.Status, err)
			}
			fmt.Println(run.ID)
		}
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func (s site) child(ctx context.Context, role string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], s.store, s.ledger)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	_, _ = cmd.StdinPipe()
	return cmd
}

func (s site) entries(t *testing.T, part string) int {
	ledger, err := os.ReadFile(s.ledger)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Count(string(ledger), part)
}

func TestKilledProcessesAndCompetingRunners(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		killAndCompete(t, filepath.Join(t.TempDir(), "runs.db"))
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		killAndCompete(t, redistest.Start(t).URL)
	})
}

func killAndCompete(t *testing.T, address string) {
	s := site{address, filepath.Join(t.TempDir(), "ledger")}
	if err := os.WriteFile(s.ledger, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	ids := s.suspendAndDie(ctx, t)
	a, store, err := s.open(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	defer a.Close()

	var runners sync.WaitGroup
	defer runners.Wait()
	defer cancel()
	kill := make(chan struct{}, 1)
	for range 2 {
		runners.Go(func() { s.keepARunnerUp(ctx, kill) })
	}

	parked := 0
	for kills := 0; ; time.Sleep(20 * time.Millisecond) {
		unfinished, err := a.Unfinished(ctx)
		if err != nil || ctx.Err() != nil {
			t.Fatalf("%d runs are left: %v", len(unfinished), errors.Join(err, ctx.Err()))
		} else if len(unfinished) == 0 {
			break
		}
		// Besides the tools that kill their own process, one dies wherever it is.
		if (orders-len(unfinished))/40 > kills && len(kill) == 0 {
			kill <- struct{}{}
			kills++
		}
		pending := a.Gate().Pending()
		for _, req := range pending[:min(10, len(pending))] {
			if _, err := a.Gate().Decide(ctx, req.ID, gateway.Decision{Approve: true, By: ada}); err != nil {
				t.Fatal(err)
			}
		}
		for id, status := range unfinished {
			if status == agent.Parked {
				s.settle(ctx, t, a, id)
				parked++
			}
		}
	}
	for order, id := range ids {
		run, err := a.Get(ctx, id)
		if times := s.entries(t, fmt.Sprintf("order %d:", order)); err != nil || run.Output != "refunded" || times != 1 {
			t.Errorf("order %d was refunded %d times, and its run is %+v, %v", order, times, run, err)
		}
	}
	if t.Logf("%d runs were parked", parked); parked < orders/50 {
		t.Error("some crashes inside a tool parked nothing")
	}
	if _, err := gateway.Verify(ctx, store); err != nil {
		t.Error(err)
	}
}

func (s site) suspendAndDie(ctx context.Context, t *testing.T) (ids []string) {
	starter := s.child(ctx, "starter")
	stdout, _ := starter.StdoutPipe()
	if err := starter.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stdout); len(ids) < orders && lines.Scan(); {
		ids = append(ids, lines.Text())
	}
	_ = starter.Process.Kill()
	if _ = starter.Wait(); len(ids) != orders || s.entries(t, "order") != 0 {
		t.Fatalf("%d runs are suspended, and %d refunds made", len(ids), s.entries(t, "order"))
	}
	return ids
}

func (s site) keepARunnerUp(ctx context.Context, kill <-chan struct{}) {
	for ctx.Err() == nil {
		life, end := context.WithCancel(ctx)
		go func() {
			select {
			case <-kill:
				end()
			case <-life.Done():
			}
		}()
		_ = s.child(life, "runner").Run()
		end()
	}
}

// settle looks the call up in the ledger, as an application would.
func (s site) settle(ctx context.Context, t *testing.T, a *agent.Agent, id string) {
	run, err := a.Get(ctx, id)
	if err != nil {
		t.Fatal(err)
	}
	var failure error
	if s.entries(t, run.Request) == 0 {
		failure = errors.New("the refund was not made")
	}
	if err := a.Settle(ctx, id, "refunded", failure); err != nil {
		t.Fatal(err)
	}
}

func TestAFinishedRunLeavesNoArgumentsInSQLite(t *testing.T) {
	s := site{filepath.Join(t.TempDir(), "runs.db"), filepath.Join(t.TempDir(), "ledger")}
	a, store, err := s.open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	defer a.Close()
	// These arguments never reach the gate, so only the run's end can have them wiped.
	if run, _ := a.Run(t.Context(), `{"token":"hunter2hunter2"}`); run.Status != agent.Failed {
		t.Fatalf("the run is %s", run.Status)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		// Opening the database in this process would drop its locks.
		files, _ := exec.Command("cat", s.store, s.store+"-wal").Output()
		if len(files) > 0 && !strings.Contains(string(files), "hunter2") {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the files still hold the secret")
		}
	}
}
