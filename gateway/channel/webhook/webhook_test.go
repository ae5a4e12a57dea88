package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/webhook"
)

const key = "a signing key of thirty-two bytes"

type delivery struct {
	id       string
	Text     string
	Requests []struct {
		ID, Code, AgentID, Tool, Link string
		Args                          json.RawMessage
		TimeoutMs                     int
		Whole                         bool
	}
	Resolved []struct{ ID, Status, DecidedBy string }
}

// start serves a receiver that checks each signature, and answers with status.
func start(t *testing.T, status *atomic.Int32) (*channeltest.World, func() delivery) {
	t.Parallel()
	deliveries := make(chan delivery, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d, mac := delivery{id: r.Header.Get("webhook-id")}, hmac.New(sha256.New, []byte(key))
		fmt.Fprintf(mac, "%s.%s.%s", d.id, r.Header.Get("webhook-timestamp"), body)
		if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) ||
			r.Header.Get("Authorization") != "Bearer abc" || r.URL.Path != "/private-path" || json.Unmarshal(body, &d) != nil || len(body) > 1<<20 {
			t.Errorf("bad post to %s: %v", r.URL, r.Header)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(max(int(status.Load()), http.StatusOK))
		deliveries <- d
	}))
	t.Cleanup(receiver.Close)
	w := channeltest.New(t, channeltest.Options{}).Start("webhook", &webhook.Settings{
		URL: receiver.URL + "/private-path", Headers: map[string]string{"Authorization": "Bearer abc"}, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(key)),
	})
	return w, func() delivery {
		w.Eventually("a post", func() bool { return len(deliveries) > 0 })
		return <-deliveries
	}
}

func TestPostsTheRequestAndItsEnd(t *testing.T) {
	w, next := start(t, new(atomic.Int32))
	held := w.Hold("bank/pay", map[string]any{"cents": uint64(12345678901234567890), "password": "hunter2"})
	sent := next()
	r := sent.Requests[0]
	if r.ID != held.ID || r.Code != held.Code || r.AgentID != "coder" || r.TimeoutMs != 300_000 || r.Whole ||
		string(r.Args) != `{"cents":12345678901234567890,"password":"[REDACTED]"}` || strings.Contains(sent.Text, "hunter2") || !strings.Contains(sent.Text, held.Code) {
		t.Errorf("got %+v", sent)
	}
	w.Decide(held, true)
	held.WantRun("bob via tray")
	if end := next(); end.id == sent.id || end.Requests == nil || fmt.Sprint(end.Resolved) != "[{"+held.ID+" approved bob}]" {
		t.Errorf("got %+v", end)
	}
}

func TestRetriesKeepTheirIDAndFollowNoRedirect(t *testing.T) {
	status := new(atomic.Int32)
	status.Store(http.StatusFound)
	w, next := start(t, status)
	w.Command("ls")
	failed := next()
	w.AwaitHealth(channel.Down, "302")
	status.Store(0)
	if again := next(); again.id != failed.id {
		t.Errorf("the id went from %s to %s", failed.id, again.id)
	}
	w.AwaitHealth(channel.OK, "")
	if strings.Contains(w.Log.String(), "private-path") {
		t.Errorf("the address is in the log:\n%s", w.Log)
	}
}

func TestLongCalls(t *testing.T) {
	w, next := start(t, new(atomic.Int32))
	for size, whole := range map[int]bool{300 << 10: true, 4 << 20: false} {
		command := strings.Repeat("x", size)
		w.Command(command)
		if r := next().Requests[0]; r.Whole != whole || strings.Contains(string(r.Args), command) != whole || r.Link == "" {
			t.Errorf("%d bytes: whole is %t, with %d bytes", size, r.Whole, len(r.Args))
		}
	}
}
