package mobileapi

import (
	"crypto/ecdh"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/token"
)

func (f *fixture) as(secret string) *fixture {
	other := *f
	other.Client = &Client{URL: f.URL, Token: secret, HTTP: f.HTTP}
	return &other
}

func (f *fixture) pairedPhone() Session {
	return must(f.SignIn(f.t.Context(), must(f.Pair(f.t.Context())).Code, "Ada's phone"))
}

func (f *fixture) stored(secret string) token.Token {
	stored, _ := must(token.Open(f.t.Context(), f.gate.Store())).Lookup(secret)
	return stored
}

func TestIPhoneRegistersWithAPairingCodeOrAnAdminToken(t *testing.T) {
	f := start(t)
	link := must(f.Pair(t.Context()))
	if link.URL != "https://gate.example.ts.net/#pair="+link.Code || !strings.HasPrefix(link.QR, "data:image/png;base64,iVBOR") {
		t.Errorf("link = %+v", link)
	}
	pairing := f.as(link.Code)
	for _, body := range []string{`{"platform":"android","pushToken":"ab"}`, `{"platform":"ios"}`, `{"platform":"ios","pushToken":"ab/../cd"}`} {
		pairing.want(400, `"invalid"`, "POST", "/mobile/devices/register", body)
	}
	first := must(pairing.Register(t.Context(), "", "AB01"))
	pairing.want(401, `already used`, "POST", "/mobile/devices/register", `{"platform":"ios","pushToken":"ab"}`)
	if first.Name != "iPhone" || first.Platform != "ios" || f.stored(first.Token).Push.APNs != "ab01" {
		t.Errorf("%+v, %+v", first, f.stored(first.Token))
	}

	again := must(f.Register(t.Context(), "Reinstalled", "ab01"))
	if f.stored(first.Token).Push.APNs != "" {
		t.Error("two devices have one push address")
	}
	f.as(again.Token).want(200, `^\{"ok":true\}$`, "PUT", "/mobile/device", `{"pushToken":"cd02"}`)
	f.as(again.Token).want(400, ``, "PUT", "/mobile/device", `{}`)
	f.want(401, ``, "PUT", "/mobile/device", `{"pushToken":"cd02"}`)
	if stored := f.stored(again.Token); stored.Push.APNs != "cd02" || time.Since(stored.LastSeen) > time.Hour {
		t.Errorf("after a restart: %+v", stored)
	}
}

func TestPhoneDecidesButLetsNobodyIn(t *testing.T) {
	f := start(t)
	for _, session := range []Session{f.pairedPhone(), must(f.Register(t.Context(), "Ada's phone", "ab"))} {
		phone := f.as(session.Token)
		for _, route := range []string{
			"POST /mobile/links", "POST /mobile/pairings", "POST /mobile/devices/register", "DELETE /mobile/devices/" + f.tokens.List()[0].ID,
			"POST /mobile/grants", "POST /hitl/grants", "POST /mobile/setup/clients/codex", "GET /audit",
		} {
			method, path, _ := strings.Cut(route, " ")
			phone.want(403, `"forbidden"`, method, path, "")
		}
		phone.want(200, `^\{"url":"[^"]*","manages":false\}$`, "GET", "/mobile/phone", "")
		if devices := must(phone.Devices(t.Context())); len(devices) != 1 || !devices[0].Paired {
			t.Errorf("devices = %+v", devices)
		}
		phone.decided("fs/write", `{}`, "approved")
		phone.want(200, `"decidedBy":"Ada's phone"`, "GET", "/mobile/approvals/history?limit=1", "")
	}
	f.want(200, `"signInUrl".*"manages":true`, "GET", "/mobile/phone", "")
}

func TestWebPushSubscriptionIsChecked(t *testing.T) {
	f := start(t)
	phone := f.as(f.pairedPhone().Token)
	key := base64.RawURLEncoding.EncodeToString(must(ecdh.P256().GenerateKey(nil)).PublicKey().Bytes())
	body := func(endpoint, key string) string {
		return fmt.Sprintf(`{"subscription":{"endpoint":%q,"keys":{"p256dh":%q,"auth":"AAAAAAAAAAAAAAAAAAAAAA"}}}`, endpoint, key)
	}
	for _, bad := range []string{body("http://push.example/a", key), body("https://u:p@push.example/a", key), body("https:///a", key), body("https://push.example/a", "AAAA")} {
		phone.want(400, `subscription`, "PUT", "/mobile/device", bad)
	}
	phone.want(200, ``, "PUT", "/mobile/device", body("https://push.example/a", key))
	phone.want(200, `"push":true`, "GET", "/mobile/devices", "")
	phone.want(200, ``, "DELETE", "/mobile/device/push", "")
	phone.want(200, `"paired":true\}`, "GET", "/mobile/devices", "")
}

func TestTokenFromTheTailnetWorksOnlyThere(t *testing.T) {
	f := start(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.server.ServeHTTP(w, WithPeer(r, "ada@example.com on iphone"))
	}))
	defer site.Close()
	phone := &Client{URL: site.URL, Token: must(f.Pair(t.Context())).Code}
	phone.Token = must(phone.Register(t.Context(), "", "ab")).Token
	must(phone.Pending(t.Context()))
	f.as(phone.Token).want(401, `only over the tailnet`, "GET", "/mobile/approvals", "")
}

func TestFailedSignInsAreLimitedAndLockNobodyOut(t *testing.T) {
	f := start(t)
	const short, long = "sesame", "a secret that is too long to guess"
	f.tokens.Configure([]token.Token{{Role: token.Admin, Name: "a", Hash: token.Hash(short), Short: true}, {Role: token.Admin, Name: "b", Hash: token.Hash(long)}})
	for range 2 * failureBurst {
		f.as("revoked").want(401, ``, "GET", "/health", "")
	}
	f.as(short).want(200, ``, "GET", "/health", "")

	for attempt, status := 0, 0; status != http.StatusTooManyRequests; attempt++ {
		if status, _ = f.send("POST", "/mobile/session", fmt.Sprintf(`{"code":"wrong%d","name":"x"}`, attempt)); attempt > 2*failureBurst {
			t.Fatal("there is no limit")
		}
	}
	// The budget may grow by one between any two requests.
	limited := false
	for attempt := range 3 {
		f.as(fmt.Sprint("typo", attempt)).send("GET", "/health", "")
		status, _ := f.as(short).send("GET", "/health", "")
		limited = limited || status == http.StatusTooManyRequests
	}
	if !limited {
		t.Error("a short secret can still be guessed")
	}
	f.as(long).want(200, ``, "GET", "/health", "")
	f.as(f.pairedPhone().Token).want(200, ``, "GET", "/health", "")
}
