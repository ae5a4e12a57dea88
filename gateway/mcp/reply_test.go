package mcp

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaitingClientHearsEveryTenSeconds(t *testing.T) {
	for _, c := range []struct {
		name, token string
		held        bool
		want        []string
	}{
		{"held", `"p"`, true, []string{`"progress":0,`, `"progress":1,`, `"progress":2,`}},
		{"held with no token", "", true, []string{": waiting", ": waiting", ": waiting"}},
		{"slow", `"p"`, false, []string{": waiting", ": waiting"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := httptest.NewRecorder()
			r := newReply(w, []byte("1"), []byte(c.token), false)
			if c.held {
				r.hold("")
			}
			time.Sleep(25 * time.Second)
			r.answer(failure(io.EOF))
			time.Sleep(time.Minute)

			want := append(c.want, `"isError":true`)
			events := strings.Split(strings.TrimSpace(w.Body.String()), "\n\n")
			if len(events) != len(want) || !w.Flushed {
				t.Fatalf("%s: got %q", c.name, events)
			}
			for i, event := range events {
				if !strings.Contains(event, want[i]) {
					t.Errorf("%s: event %d is %q, want %s", c.name, i, event, want[i])
				}
			}
		})
	}
}
