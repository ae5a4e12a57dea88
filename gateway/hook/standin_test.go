package hook

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
)

func TestTheGateStandsInWithTheHooksOwnAnswer(t *testing.T) {
	for _, action := range []gateway.Action{gateway.Allow, gateway.Deny} {
		r := newRig(t, always(action))
		for _, client := range Clients() {
			input := shellEvent(client, "ls")
			want := r.run(client, input)
			output, taken := r.handler.Load().StandIn(t.Context(), r.command(client), []byte(input))
			if got := strings.TrimSpace(string(output)); !taken || got != want.stdout {
				t.Errorf("%s, %s: got %s, %v; want %s", action, client, got, taken, want.stdout)
			}
		}
	}
}

func TestWhatTheGateLeavesToTheHookIsNotRecorded(t *testing.T) {
	r := newRig(t, always(gateway.Ask))
	for name, input := range map[string]string{
		"a call that needs a person": shellEvent("claude-code", "ls"),
		"another client's call":      shellEvent("cursor", "ls"),
		"a name over the limit":      eventFor("claude-code", strings.Repeat("x", 300), "{}"),
		"bad input":                  "{",
	} {
		if output, taken := r.handler.Load().StandIn(t.Context(), r.command("claude-code"), []byte(input)); taken {
			t.Errorf("%s was answered: %s", name, output)
		}
	}
	if counts := r.gate.Counts(); len(counts.Records) > 0 || counts.Pending > 0 {
		t.Errorf("the gate has %+v", counts)
	}
}
