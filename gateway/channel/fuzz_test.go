package channel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/channel"
)

func FuzzReply(f *testing.F) {
	for _, seed := range []string{"approve ABCD2345", "HITL Approve [abcd2345] for 15 m.", "deny ABCD2345, do not\napprove ABCD2345", "answer ABCD2345: b", "approve ABCD2345 99999999d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reply, ok := channel.ParseReply(text)
		if !ok {
			return
		}
		words := strings.Fields(strings.ToUpper(text))
		if words[0] == "HITL" {
			words = words[1:]
		}
		switch {
		case reply.Approve == (words[0] == "DENY"), !strings.Contains(words[1], reply.Code):
			t.Fatalf("%q was read as %+v", text, reply)
		case words[0] == "APPROVE" && (len(words) > 5 || len(words) > 2 != (reply.For > 0)):
			t.Fatalf("%q says more than %+v", text, reply)
		case reply.For < 0 || reply.For > 365*24*time.Hour:
			t.Fatalf("%q grants for %s", text, reply.For)
		}
	})
}
