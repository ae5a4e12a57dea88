package overtailnet

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
	"github.com/airlock/airlock/mobileapi/tailnet/tailnettest"
)

func TestIPhoneApprovesOverTheTailnet(t *testing.T) {
	f := start(t)
	apple, key := pushtest.Apple()
	defer apple.Close()
	pushed := func(words string) pushtest.Push {
		t.Helper()
		for {
			select {
			case push := <-apple.Accepted:
				if strings.Contains(string(push.Body), words) {
					return push
				}
			case <-f.ctx.Done():
				t.Fatalf("no push with %s", words)
			}
		}
	}
	must(0, os.WriteFile(filepath.Join(f.home.Dir, "apple.p8"), key, 0o600))
	f.channels = fmt.Sprintf("{type: ios, team_id: %s, key_id: %s, bundle_id: %s, key_path: apple.p8, api_url: %q}", pushtest.TeamID, pushtest.KeyID, pushtest.BundleID, apple.URL)
	f.issueCertificate()
	f.configure("allowed_users: [" + strings.ToUpper(tailnettest.Login(2)) + "]")
	f.await("ok", gateURL)
	phone, stranger := f.join(gateURL, "iphone"), f.join(gateURL, "stranger")

	link := must(f.owner.Pair(f.ctx))
	if !strings.HasPrefix(link.URL, gateURL+"/#pair=") {
		t.Errorf("link = %s", link.URL)
	}
	if page := must(io.ReadAll(must(phone.Open(f.ctx, "GET", "/", nil)))); !strings.Contains(string(page), "<title>Airlock") {
		t.Errorf("the root is %s", page)
	}
	phone.Token = link.Code
	session := must(phone.Register(f.ctx, "Ada's iPhone", "c0ffee"))

	id, answer := f.holdLocally()
	if push := pushed(id); push.Device != "c0ffee" || push.Header.Get("apns-collapse-id") != id {
		t.Errorf("push = %+v", push)
	}
	phone.Token, stranger.Token = "", session.Token
	f.wantRefusal(phone, id, 401, "token is needed")
	f.wantRefusal(stranger, id, 403, tailnettest.Login(3)+" on stranger is not among")
	f.wantRefusal(server.LocalClient(f.home, session.Token), id, 401, "only over the tailnet")
	if ran := f.upstream.Ledger("tools/call"); len(ran) > 0 {
		t.Fatalf("ran %s", ran)
	}
	phone.Token = session.Token
	f.approve(phone, id, answer)
	pushed(`"event":"approval_resolved","approval_id":"` + id)
	by := `"by":"Ada's iPhone via ios (tailnet: ` + tailnettest.Login(2) + ` on iphone)"`
	if log := must(io.ReadAll(must(f.owner.Open(f.ctx, "GET", "/audit", nil)))); !strings.Contains(string(log), by) {
		t.Errorf("the audit log is %s", log)
	}
	if parts := must(server.TestPush(f.ctx, f.home)); len(parts) != 1 || parts[0].State != "ok" {
		t.Errorf("test push = %+v", parts)
	}
	pushed("Pushes reach this device")

	socket, _, err := websocket.Dial(f.ctx, gateURL+"/mobile/approvals/socket", &websocket.DialOptions{HTTPClient: phone.HTTP, Subprotocols: []string{"airlock", "bearer." + phone.Token}}) //nolint:bodyclose // the library does
	must(0, err)
	must(0, f.owner.RevokeDevice(f.ctx, session.ID))
	for err == nil {
		_, _, err = socket.Read(f.ctx)
	}
	id, _ = f.holdLocally()
	f.wantRefusal(phone, id, 401, "token is needed")
	if parts := must(server.TestPush(f.ctx, f.home)); len(parts) != 0 {
		t.Errorf("a revoked device is pushed to: %+v", parts)
	}
}

func TestOwnerIsAllowedByDefaultAndAgentsAreServedOnRequest(t *testing.T) {
	f := start(t)
	f.Control.AllNodesSameUser, f.Control.TagOwners = true, map[string][]string{}
	f.issueCertificate()
	f.configure("agents: true")
	state := f.await("ok", gateURL)
	phone, worker := f.join(gateURL, "phone"), f.join(gateURL, "worker", "tag:ci")
	f.pair(phone)

	id, answer := f.hold(worker.HTTP, state.AgentURL)
	worker.Token = phone.Token
	f.wantRefusal(worker, id, 403, "tag:ci on worker")
	worker.URL = state.AgentURL
	f.wantRefusal(worker, id, 404, "")
	f.approve(phone, id, answer)

	events := must(phone.Open(f.ctx, "GET", "/events", nil))
	defer events.Close()
	f.configure("allowed_users: [someone@example.com]")
	for state.AgentURL != "" {
		state = f.await("ok", gateURL)
	}
	phone.HTTP.CloseIdleConnections()
	if len(f.Control.AllNodes()) != 3 {
		t.Error("the restarted node did not keep its identity")
	}
	f.wantRefusal(f.join(gateURL, "tablet"), id, 403, "on tablet is not among")
}

func TestSignInByLinkAndAgainWhenTheKeyExpires(t *testing.T) {
	f := start(t)
	f.Control.RequireAuth = true
	f.issueCertificate()
	f.configure("")
	state := f.await("down", "not signed in")
	if checkup := must(server.CheckUp(f.ctx, f.home)); checkup.SignInURL != state.SignInURL || checkup.Channels[0].State != "down" {
		t.Errorf("checkup = %+v", checkup)
	}
	if _, err := f.owner.Pair(f.ctx); err == nil || !strings.Contains(err.Error(), "not signed in") {
		t.Errorf("pairing: %v", err)
	}
	id, answer := f.holdLocally()
	f.approve(f.owner, id, answer)
	f.Control.CompleteAuth(state.SignInURL)
	f.await("ok", gateURL)

	node := f.Control.AllNodes()[0]
	node.KeyExpiry = time.Now().Add(-time.Minute)
	f.Control.UpdateNode(node)
	for state.SignInURL = ""; state.SignInURL == ""; {
		state = f.await("down", "key has expired")
	}
}

func TestWrongAuthKeyAndTaggedNodeSayWhatToDo(t *testing.T) {
	f := start(t)
	f.Control.RequireAuthKey = "tskey-auth-right"
	f.issueCertificate()
	f.configure("auth_key: tskey-auth-wrong")
	f.await("down", "invalid authkey")
	f.configure("auth_key: tskey-auth-right")
	f.await("ok", gateURL)

	node := f.Control.AllNodes()[0]
	node.Tags = []string{"tag:airlock"}
	f.Control.UpdateNode(node)
	if state := f.await("down", "tailnet.allowed_users"); state.AllowedUsers == nil || len(state.AllowedUsers) > 0 {
		t.Errorf("state = %+v", state)
	}
}

func TestTailnetWithoutCertificates(t *testing.T) {
	f := start(t)
	f.Control.AllNodesSameUser, f.Control.DNSConfig = true, nil
	f.configure("")
	f.await("down", "HTTPS is not enabled")

	f.configure("cert_file: own.crt, key_file: own.key")
	f.await("down", "own.crt")
	must(0, tailnettest.Certificate().Save(filepath.Join(f.home.Dir, "own")))
	f.await("ok", gateURL)
	f.pair(f.join(gateURL, "phone"))

	f.configure("https: false")
	f.pair(f.join(f.await("ok", "http://100.64.0.1").URL, "laptop"))
}

func TestFailureToGetACertificateShows(t *testing.T) {
	f := start(t)
	f.configure("")
	f.await("down", "There is no certificate for "+tailnettest.GateName)
}
