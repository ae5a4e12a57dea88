package gateway_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/airlock/airlock/gateway"
)

// fill gives every field a value or none, so a field that the encoder lacks fails the test.
func fill(t *rapid.T, value reflect.Value) {
	text := string(rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "text"))
	switch {
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Unix(0, rapid.Int64Min(0).Draw(t, "time")).UTC()))
	case value.Kind() == reflect.Struct:
		for _, field := range value.Fields() {
			fill(t, field)
		}
	case text == "":
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.Kind() == reflect.Slice:
		value.SetBytes([]byte("{ \"\\u0061\": 1.10, \"b\": \"\xff\" }"))
	default:
		value.SetString(text)
	}
}

func TestRecordsAreEncodedAsTheirTagsSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var record gateway.Record
		fill(t, reflect.ValueOf(&record).Elem())
		want, _ := json.Marshal(record, jsontext.AllowInvalidUTF8(true))
		if entries, err := gateway.Chain(gateway.Entry{}, []gateway.Record{record}); err != nil || string(entries[0].Body) != string(want) {
			t.Fatalf("got %v, %v; want %s", entries, err, want)
		}
	})
}
