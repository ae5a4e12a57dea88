package link

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// serve starts a real gate, and returns an admin's client of it.
func serve(t *testing.T) *mobileapi.Client {
	store := gateway.NewMemoryStore()
	gate, err := gateway.New(t.Context(), gateway.Config{Store: store})
	check(t, err)
	t.Cleanup(func() { gate.Close() })
	tokens, err := token.Open(t.Context(), store)
	check(t, err)
	_, secret, err := tokens.Issue(t.Context(), token.Token{Role: token.Admin, Name: "admin"}, gateway.Approver{})
	check(t, err)
	server := httptest.NewServer(mobileapi.NewServer(mobileapi.Config{Gate: gate, Store: store, Tokens: tokens}))
	t.Cleanup(server.Close)
	return &mobileapi.Client{URL: server.URL, Token: secret}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPairByLink(t *testing.T) {
	admin := serve(t)
	once, err := admin.Link(t.Context())
	check(t, err)
	pasted := " " + admin.URL + "/#link=" + once.Code + "\n"

	keyring.MockInitWithError(errors.New("locked"))
	if _, err := Pair(t.Context(), pasted, ""); err == nil || !strings.Contains(err.Error(), "keychain") {
		t.Fatalf("with no keychain: %v", err)
	}
	keyring.MockInit()
	remote, err := Pair(t.Context(), pasted, "")
	check(t, err)
	if _, err := Pair(t.Context(), pasted, ""); err == nil || !strings.Contains(err.Error(), "already used") {
		t.Errorf("with a used link: %v", err)
	}

	link := run(t, Config{OnNews: func(mobileapi.Activity) {}}, remote)
	await(t, link, connected)
	check(t, admin.Pause(t.Context()))
	await(t, link, func(state State) bool { return state.Paused && state.Remote == admin.URL })

	check(t, remote.Forget(t.Context()))
	await(t, link, func(state State) bool { return strings.Contains(state.Problem, "does not accept this token") })
	if _, err := keyring.Get(keychainService, remote.Account); !errors.Is(err, keyring.ErrNotFound) {
		t.Errorf("the token is still in the keychain: %v", err)
	}
}

func TestPairByTokenLeavesThatTokenValid(t *testing.T) {
	keyring.MockInit()
	admin := serve(t)
	for _, bad := range []string{"", "wrong"} {
		if _, err := Pair(t.Context(), admin.URL, bad); err == nil || !strings.Contains(err.Error(), "token") {
			t.Errorf("with the token %q: %v", bad, err)
		}
	}
	remote, err := Pair(t.Context(), admin.URL, admin.Token+"\n")
	check(t, err)
	check(t, remote.Forget(t.Context()))
	_, err = admin.Health(t.Context())
	check(t, err)
}

func TestFailedDownloadLeavesTheOldFile(t *testing.T) {
	admin := serve(t)
	link := run(t, Config{OpenLocal: func(context.Context) (Gate, error) { return Gate{Client: admin, Close: func() {}}, nil }}, Remote{})
	path := filepath.Join(t.TempDir(), "grants.json")
	check(t, link.Download(t.Context(), "/mobile/grants", path))
	if err := link.Download(t.Context(), "/mobile/nothing", path); err == nil {
		t.Error("a missing route was saved")
	}
	if saved, err := os.ReadFile(path); string(saved) != `{"grants":[]}` {
		t.Errorf("the file has %q: %v", saved, err)
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"my-server":                        "http://my-server:4113",
		"100.64.0.7:9000/":                 "http://100.64.0.7:9000",
		"[::1]":                            "http://[::1]:4113",
		"HTTPS://gate.example/airlock/?x":  "https://gate.example/airlock",
		"https://gate.example/#link=a-b_c": "https://gate.examplea-b_c",
		"":                                 "",
		"my server":                        "",
		"ftp://gate.example":               "",
		"https://me:secret@gate.example":   "",
	} {
		if address, code, err := parseAddress(text); address+code != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %q, %v", text, address, code, err)
		}
	}
}
