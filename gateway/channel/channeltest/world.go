// Package channeltest has a real gate for testing channels, and stand-ins for
// their services. The stand-ins listen on loopback and keep the documented limits.
package channeltest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
)

// Dashboard is where a world's links lead.
const Dashboard = "http://127.0.0.1:1/#"

// A World is a gate that asks about every call, and its channels.
type World struct {
	*testing.T
	Gate   *gateway.Gate
	Runner *channel.Runner
	// Log has what the runner logged.
	Log *Text
}

// Options shape a world. The zero value will do.
type Options struct {
	Store   gateway.Store
	Name    string
	Console *channel.Console
}

// New starts a world with no channels.
func New(t *testing.T, options Options) *World {
	t.Helper()
	w := &World{T: t, Log: &Text{}}
	var err error
	w.Gate, err = gateway.New(t.Context(), gateway.Config{Store: options.Store, Name: options.Name, Settings: gateway.Settings{Policy: ask}})
	w.Must(err)
	w.Runner = channel.NewRunner(channel.Config{
		Gate: w.Gate, Console: options.Console, Person: "ada", Logger: slog.New(slog.NewTextHandler(w.Log, nil)),
		Link: func(id string) string { return Dashboard + id },
	})
	t.Cleanup(w.Stop)
	return w
}

// ask offers a grant for every tool but exec/run.
func ask(call gateway.Call) gateway.Verdict {
	cause := gateway.Cause{Rule: "ask", Reason: "it changes things"}
	if call.Tool != "exec/run" {
		cause.Scope = gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}
	}
	return gateway.Verdict{Action: gateway.Ask, Rule: cause.Rule, Reason: cause.Reason, Causes: []gateway.Cause{cause}}
}

// Settings are those of a channel that needs only a desk.
type Settings interface {
	channel.Settings
	channel.Opener
}

// Start makes one channel the world's only one.
func (w *World) Start(name string, settings Settings) *World {
	w.Helper()
	w.Must(settings.Check())
	w.Runner.Set([]channel.Spec{{Type: name, Settings: settings, Open: settings.Open}})
	return w
}

// Stop ends the gate as a shutdown does: its requests stay pending.
func (w *World) Stop() {
	w.Gate.Close()
	w.Runner.Close()
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Eventually waits for a condition.
func (w *World) Eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s; health: %+v", what, w.Runner.Health())
		}
	}
}

// AwaitHealth waits until the first channel is in a state, with some words in its detail.
func (w *World) AwaitHealth(state channel.State, words string) {
	w.Helper()
	w.Eventually(fmt.Sprintf("the state %s with %q", state, words), func() bool {
		health := w.Runner.Health()[0]
		return health.State == state && strings.Contains(health.Detail, words)
	})
}

// A Held is a call that waits for a decision.
type Held struct {
	gateway.Request
	world  *World
	result chan error
}

// Hold makes a call whose arguments are args as JSON, and returns once it is pending.
func (w *World) Hold(tool string, args any) *Held {
	w.Helper()
	raw, err := json.Marshal(args, json.Deterministic(true))
	w.Must(err)
	held := &Held{world: w, result: make(chan error, 1)}
	_, events := w.Gate.Subscribe()
	defer events.Close()
	go func() {
		command, err := w.Gate.Ask(w.Context(), gateway.Call{Agent: "coder", Tool: tool, Args: raw})
		if err == nil {
			err = command.Run(w.Context(), func(context.Context, gateway.Call) error { return nil })
		}
		held.result <- err
	}()
	for {
		select {
		case err := <-held.result:
			w.Fatalf("the call was not held: %v", err)
		case <-events.Ready():
		}
		batch, _ := events.Take()
		for _, event := range batch {
			if event.Kind == gateway.EventHeld {
				held.Request = *event.Request
				return held
			}
		}
	}
}

// Command holds a shell command.
func (w *World) Command(command string) *Held {
	w.Helper()
	return w.Hold("exec/run", map[string]string{"command": command})
}

// Question holds a question.
func (w *World) Question(text string, choices ...string) *Held {
	w.Helper()
	return w.Hold(gateway.QuestionTool, gateway.Question{Text: text, Choices: choices})
}

func (h *Held) await() error {
	h.world.Helper()
	h.world.Eventually("the end of "+h.Code, func() bool { return len(h.result) > 0 })
	return <-h.result
}

// WantRun waits for the call to run, and checks who approved it.
func (h *Held) WantRun(by string) {
	h.world.Helper()
	h.world.Must(h.await())
	request, err := h.world.Gate.Store().Request(h.world.Context(), h.ID)
	if err != nil || request.Decision.By.String() != by {
		h.world.Fatalf("approved by %q (%v), want %q", request.Decision.By, err, by)
	}
}

// WantAnswer waits for a question to be answered, and checks the answer.
func (h *Held) WantAnswer(answer string) {
	h.world.Helper()
	h.world.Must(h.await())
	if request, err := h.world.Gate.Store().Request(h.world.Context(), h.ID); err != nil || request.Decision.Answer != answer {
		h.world.Fatalf("the answer is %q (%v), want %q", request.Decision.Answer, err, answer)
	}
}

// WantDenied waits for the call to be denied, and checks the reason that its agent gets.
func (h *Held) WantDenied(reason string) {
	h.world.Helper()
	want := strings.TrimSuffix(gateway.ErrDenied.Error()+": "+reason, ": ")
	if err := h.await(); err == nil || err.Error() != want {
		h.world.Fatalf("the call got %v, want %s", err, want)
	}
}

// WantPending checks that nothing has decided the request.
func (h *Held) WantPending() {
	h.world.Helper()
	if request, err := h.world.Gate.Store().Request(h.world.Context(), h.ID); err != nil || request.Status != gateway.Pending {
		h.world.Fatalf("the request is %s (%v), want pending", request.Status, err)
	}
}

// Decide ends a request as "bob via tray".
func (w *World) Decide(held *Held, approve bool) {
	w.Helper()
	_, err := w.Gate.Decide(w.Context(), held.ID, gateway.Decision{Approve: approve, By: gateway.Approver{Name: "bob", Via: "tray"}})
	w.Must(err)
}

// A Text is a buffer that is safe for concurrent use.
type Text struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *Text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *Text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// AwaitText waits until what get returns has some words in it.
func (w *World) AwaitText(get func() string, words string) {
	w.Helper()
	w.Eventually(fmt.Sprintf("%q", words), func() bool { return strings.Contains(get(), words) })
}

// Numbered returns so many lines, no two alike.
func Numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d <é😀>\n", i)
	}
	return text.String()
}
