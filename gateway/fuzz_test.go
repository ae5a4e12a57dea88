package gateway_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway"
)

func addObjects(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` {"b": [1, 2.50e3, {"c": null}], "a": true} `, `{"a":1,"\u0061":2}`, `{"k":1,"K":2}`, `{"a":{"k":1,"K":2}}`, `{"a":"\ud83d\ude00\n"}`,
		`{"a":"\ud83d"}`, `{"a":1}{}`, `[{}]`, `{"Api\u004bey":{"x":[1]},"cmd":"curl -H 'Authorization: Bearer abcdefgh' é"}`,
		strings.Repeat(`{"a":`, gateway.MaxDepth) + "[]" + strings.Repeat("}", gateway.MaxDepth),
	} {
		f.Add([]byte(seed))
	}
}

// decoded is data as the standard library reads it, with numbers as they are written.
func decoded(t *testing.T, data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid(data) {
		t.Fatalf("%s is not JSON: %v", data, err)
	}
	return value
}

// shapeOf reads one valid value with the standard library.
func shapeOf(tokens *json.Decoder) (depth int, repeatsKey bool) {
	open, _ := tokens.Token()
	if _, nests := open.(json.Delim); !nests {
		return 0, false
	}
	for seen := map[any]bool{}; tokens.More(); {
		if open == json.Delim('{') {
			key, _ := tokens.Token()
			repeatsKey, seen[key] = repeatsKey || seen[key], true
		}
		below, repeats := shapeOf(tokens)
		depth, repeatsKey = max(depth, below), repeatsKey || repeats
	}
	_, _ = tokens.Token()
	return depth + 1, repeatsKey
}

var surrogate = regexp.MustCompile(`(?i)\\ud[89a-f]`)

func FuzzCheckObject(f *testing.F) {
	addObjects(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		var members map[string]json.RawMessage
		sound := utf8.Valid(data) && json.Unmarshal(data, &members) == nil && members != nil
		if sound {
			tokens := json.NewDecoder(bytes.NewReader(data))
			tokens.UseNumber()
			depth, repeatsKey := shapeOf(tokens)
			sound = depth <= gateway.MaxDepth && !repeatsKey
		}
		for key := range members {
			sound = sound && !slices.ContainsFunc(slices.Collect(maps.Keys(members)), func(other string) bool { return other != key && strings.EqualFold(other, key) })
		}
		// The gate is the stricter on half a surrogate pair, and on the Turkish I.
		arguable := surrogate.Match(data) || strings.ContainsAny(strings.Join(slices.Collect(maps.Keys(members)), ""), "İı")
		if err := gateway.CheckObject(data); err == nil && !sound || err != nil && sound && !arguable {
			t.Fatalf("CheckObject = %v, but encoding/json finds it sound: %t", err, sound)
		}
	})
}

func FuzzFingerprint(f *testing.F) {
	f.Add([]byte(`{"b": "\u0061", "a": 1}`), []byte(`{"a":1,"b":"a"}`))
	f.Add([]byte(`{"a":[1.0,-0]}`), []byte(`{"a":[1,0]}`))
	f.Fuzz(func(t *testing.T, one, other []byte) {
		if gateway.CheckObject(one) != nil {
			return
		}
		respelt, _ := json.MarshalIndent(decoded(t, one), "", " ")
		for _, other := range [][]byte{other, respelt} {
			if gateway.CheckObject(other) != nil {
				continue
			}
			same := gateway.Call{Args: one}.Fingerprint() == gateway.Call{Args: other}.Fingerprint()
			if same != reflect.DeepEqual(decoded(t, one), decoded(t, other)) {
				t.Fatalf("%s and %s have the same fingerprint: %t", one, other, same)
			}
		}
	})
}

var secretKey = regexp.MustCompile(`password|token|secret|key|authorization`)

// redacted is the plain way to do what a Redactor does as it streams.
func redacted(value any) any {
	switch value := value.(type) {
	case string:
		return gateway.RedactText(value)
	case []any:
		for i := range value {
			value[i] = redacted(value[i])
		}
	case map[string]any:
		for key := range value {
			if value[key] = redacted(value[key]); secretKey.MatchString(strings.ToLower(key)) {
				value[key] = gateway.Mask
			}
		}
	}
	return value
}

func FuzzRedactor(f *testing.F) {
	addObjects(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		// Copies of it reach past the excerpt's end.
		long := fmt.Appendf(nil, `{"copies":[%s0]}`, bytes.Repeat(append(bytes.Clone(data), ','), 17<<10/(len(data)+1)))
		for _, args := range [][]byte{data, long} {
			if gateway.CheckObject(args) != nil {
				return
			}
			want := redacted(decoded(t, args))
			if whole, _ := (gateway.Redactor{}).Whole(args); !reflect.DeepEqual(decoded(t, whole), want) {
				t.Fatalf("Whole = %.2000s", whole)
			}
			excerpt, cut := gateway.Redactor{}.Excerpt(args)
			if got := decoded(t, excerpt); len(excerpt) > 16<<10 || !cut && !reflect.DeepEqual(got, want) {
				t.Fatalf("Excerpt = %d bytes, cut %t: %.2000s", len(excerpt), cut, excerpt)
			}
		}
	})
}

// actionsIn counts what a shell would run, expand and open. It is nil for what is no script.
func actionsIn(script string) map[string]int {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	actions := map[string]int{}
	for node := range syntax.Preorder(file) {
		switch node.(type) {
		case *syntax.Stmt, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.Redirect:
			actions[fmt.Sprintf("%T", node)]++
		}
	}
	return actions
}

func FuzzRedactionHidesNoCommand(f *testing.F) {
	for _, seed := range []string{
		`TOKEN=abcdef1 make; curl -u me:hunter2 -H "Authorization: Bearer $(cat t)" https://me:pw@host > out`,
		`echo 'token='; rm x; echo ''`, `mysql -p'a b' | sshpass -p "c;d" ssh x --api-key 'e f' && ls`,
		"# it's\necho token='a;b' \\'; password=\"x y\"", `echo \'token='a;b'`, `echo token=\"a;b;echo \"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Contains(script, "PRIVATE KEY-----") {
			return // a line of a key cannot be told from a program with no arguments
		}
		masked := gateway.RedactText(script)
		before, after := actionsIn(script), actionsIn(strings.ReplaceAll(masked, gateway.Mask, "x"))
		for action, count := range before {
			if after != nil && after[action] < count {
				t.Fatalf("%q became %q, which hides a %s", script, masked, action)
			}
		}
	})
}

func FuzzVisible(f *testing.F) {
	f.Add("a\u202eb\x1b[2J\n\t\U000e0041\xff\u00a0")
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		inJSON := gateway.VisibleJSON(string(quoted))
		if decoded(t, []byte(inJSON)) != decoded(t, quoted) {
			t.Fatalf("%s became %s", quoted, inJSON)
		}
		shown := gateway.VisibleLine(text) + inJSON
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }) {
			t.Fatalf("%q still hides something", shown)
		}
	})
}

func FuzzRecordSurvivesTheLog(f *testing.F) {
	f.Add("tool\"\\\n\xff", []byte(`{"n": 1.10, "s": "\u2028"}`), int64(1))
	f.Fuzz(func(t *testing.T, text string, args []byte, nanos int64) {
		if gateway.CheckObject(args) != nil {
			return
		}
		record := gateway.Record{Time: time.Unix(0, nanos).UTC(), Event: gateway.RecordHeld, Tool: text, Reason: text, By: gateway.Approver{Name: text, Via: text}, Args: args}
		entries, err := gateway.Chain(gateway.Entry{}, []gateway.Record{record})
		wantError(t, err, nil)
		want, _ := json.Marshal(record)
		if !reflect.DeepEqual(decoded(t, entries[0].Body), decoded(t, want)) {
			t.Fatalf("got %s, want %s", entries[0].Body, want)
		}
	})
}
