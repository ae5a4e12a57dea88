package shortcut

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"reflect"
	"testing"

	"github.com/airlock/airlock/gateway/process"
)

func TestARunArrivesWholeOrNotAtAll(t *testing.T) {
	sent := Run{Client: "codex", Home: "/state", Input: []byte("{\x00}"), Process: process.Process{
		Program: "/bin/airlock", Dir: "/my work\r\n", Home: "/home/\xff", Folders: map[string]string{"CODEX_HOME": "/a", "COPILOT_HOME": "/b"},
	}}
	var wire bytes.Buffer
	if err := sent.send(&wire); err != nil {
		t.Fatal(err)
	}
	request, err := http.ReadRequest(bufio.NewReader(&wire))
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(request.Body)
	if got, ok := Read(body); !ok || !reflect.DeepEqual(got, sent) {
		t.Fatalf("got %+v, %v", got, ok)
	}
	for length := range len(body) - len(sent.Input) {
		if _, ok := Read(body[:length]); ok {
			t.Errorf("%q passed for a run", body[:length])
		}
	}
}

func TestOnlyAWholeReplyIsPrinted(t *testing.T) {
	for _, want := range []string{"", `{"permission":"deny"}`} {
		response := append([]byte("HTTP/1.1 200 OK\r\n\r\n"), Reply([]byte(want))...)
		if got, ok := outputOf(response); !ok || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, ok, want)
		}
		for length := range len(response) {
			if _, ok := outputOf(response[:length]); ok {
				t.Errorf("%q passed for a reply", response[:length])
			}
		}
	}
}
