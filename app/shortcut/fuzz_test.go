package shortcut

import (
	"bytes"
	"reflect"
	"testing"
)

func FuzzARunIsReadOneWay(f *testing.F) {
	f.Add([]byte("codex\x00\x00/state\x00/airlock\x00/work\x00/home\x00\x00CODEX_HOME\x00/a\x00\x00{\x00}"))
	f.Fuzz(func(t *testing.T, body []byte) {
		run, ok := Read(body)
		if !ok {
			return
		}
		var wire bytes.Buffer
		_ = run.send(&wire) // a buffer takes everything
		_, sent, _ := bytes.Cut(wire.Bytes(), []byte("\r\n\r\n"))
		if again, ok := Read(sent); !ok || !reflect.DeepEqual(again, run) || !bytes.HasSuffix(body, run.Input) {
			t.Fatalf("%q was read as %+v, and then as %+v", body, run, again)
		}
	})
}
