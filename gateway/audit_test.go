package gateway_test

import (
	"testing"

	"github.com/airlock/airlock/gateway"
)

func TestFieldsAreReadWithoutDecoding(t *testing.T) {
	for _, record := range []gateway.Record{
		{ID: "1", Agent: "coder", Tool: "exec/run"},
		{ID: `\`, Agent: `a","tool":"b`, Tool: "é\n"},
		{Args: []byte(`{"n":1,"id":"i","agent":"a","tool":"t"}`), Reason: `,"agent":"a"`},
	} {
		entries, err := gateway.Chain(gateway.Entry{}, []gateway.Record{record})
		wantError(t, err, nil)
		if e := entries[0]; e.ID() != record.ID || e.Agent() != record.Agent || e.Tool() != record.Tool {
			t.Errorf("%s gives %q, %q and %q", e.Body, e.ID(), e.Agent(), e.Tool())
		}
	}
}
