package push

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
)

func TestSubscriberDecryptsTheRequest(t *testing.T) {
	f := start(t)
	f.device("browser", f.browser)
	f.run(f.webSpec(WebSettings{Contact: "mailto:ada@example.com"}))
	id := f.hold("fs/write", `{"password":"sesame"}`)
	first := f.next(f.web)
	f.want(first, map[string]any{"title": "coder: fs/write", "body": "(in): /p, session s1\npassword: [REDACTED]", "request": id, "badge": 1.0})
	if life, _ := strconv.Atoi(first.Header.Get("TTL")); life > 300 || first.Header.Get("Urgency") != "high" {
		t.Errorf("header = %v", first.Header)
	}
	f.deny(id)
	long := f.hold("fs/write", `{"a":"`+strings.Repeat("😀", 1<<16)+`"}`)
	second := f.next(f.web)
	f.want(second, map[string]any{"request": long})
	if first.Header.Get("Authorization") != second.Header.Get("Authorization") {
		t.Error("the signature was renewed within the hour")
	}
	must(0, channel.All[Channel](f.runner)[0].Announce(t.Context(), mobileapi.Activity{ID: "1", AgentID: "coder", Title: "coder: Done"}))
	f.want(f.next(f.web), map[string]any{"title": "coder: Done", "request": nil})
}

func TestWebPushIsRetriedOrDropped(t *testing.T) {
	f := start(t)
	f.device("browser", f.browser)
	var tries atomic.Int32
	f.web.AnswerWith(func(*http.Request, pushtest.Push) (int, string) { return []int{429, 0, 410}[tries.Add(1)-1], "" })
	f.run(f.webSpec(WebSettings{}))
	f.hold("fs/write", `{}`)
	f.next(f.web)
	f.awaitHealth(channel.OK, "")
	id := f.hold("fs/write", `{}`)
	f.awaitHealth(channel.Down, "410")
	f.deny(id)
	time.Sleep(100 * time.Millisecond) // the request's end must not hide the failure
	f.awaitHealth(channel.Down, "410")
	if device := f.tokens.List()[0]; device.Push.Endpoint != "" {
		t.Errorf("device = %+v", device)
	}
}

func TestAPushServiceIsLeftAloneAsItAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inTenMinutes := time.Now().Add(10 * time.Minute).UTC().Format(http.TimeFormat)
		for asked, want := range map[string]time.Duration{"120": 2 * time.Minute, inTenMinutes: 10 * time.Minute, "86400": time.Hour, "-5": 0, "": 0} {
			err := webRefusal(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {asked}}})
			if got := refusalOf(err); !got.again || got.after != want {
				t.Errorf("Retry-After %q: %+v, want a wait of %s", asked, *got, want)
			}
		}
	})
}

func TestEndpointOnThisMachineIsNotDialled(t *testing.T) {
	f := start(t)
	f.device("browser", f.browser)
	f.run(f.spec("webpush", &WebSettings{}, Options{}))
	f.hold("fs/write", `{}`)
	f.awaitHealth(channel.Down, "browser: its endpoint is not on the public internet")
}
