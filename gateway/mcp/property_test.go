package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// randomObject writes the members in a random order, with random spacing.
func randomObject(random *rand.Rand, members ...string) string {
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	space := func() string { return pick(random, "", "", " ", "\n", "\r\n\t") }
	members = slices.DeleteFunc(members, func(m string) bool { return m == "" })
	for i, m := range members {
		members[i] = space() + strings.Replace(m, ":", space()+":"+space(), 1) + space()
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

// Whatever is accepted, a parser that ignores case and takes the last key reads it as it was judged.
func TestUpstreamsReadWhatWasJudged(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		args := randomObject(random, pick(random, "", `"a":1.50`, `"a":"_airlock"`), pick(random, "", `"b":{"_airlock":[]}`),
			pick(random, "", `"_airlock":{"reason":"why"}`, `"_airlock":3`))
		params := randomObject(random, `"name":"up_echo"`, pick(random, `"arguments":`, `"\u0061rguments":`, `"argumentſ":`)+args,
			pick(random, "", "", `"x":[]`, `"NAME":"other"`, `"name":"other"`, `"Arguments":{}`, `"_meta":{"k":1}`, `"_meta":{}`, `"_meta":5`))
		body := randomObject(random, `"jsonrpc":"2.0"`, `"id":1`, `"method":"tools/call"`, `"params":`+params)
		message, err := parseStrict([]byte(body))
		if err != nil {
			continue
		}
		accepted++
		parsed := message.find("params").members
		judged, reason := CutReason(parsed.find("arguments").value)

		var before, after map[string]json.RawMessage
		if json.Unmarshal([]byte(args), &before) != nil || json.Unmarshal(judged, &after) != nil {
			t.Fatalf("cutting the reason from %s left %s", args, judged)
		}
		delete(before, ownKey)
		if !maps.EqualFunc(before, after, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) || (reason == "why") != strings.Contains(args, "why") {
			t.Fatalf("cutting the reason from %s left %s and %q", args, judged, reason)
		}

		line := oneLine(new(link).parcelOf(new(waiter), newTool("up", "up_echo", definition{Name: "echo"}).request(nil, judged, parsed)).data)
		var read struct {
			Params struct {
				Name      string
				Arguments json.RawMessage
			}
		}
		if err := json.Unmarshal(line, &read); err != nil || bytes.ContainsAny(line, "\r\n") ||
			read.Params.Name != "echo" || !bytes.Equal(read.Params.Arguments, oneLine(judged)) {
			t.Fatalf("%s\nwas sent as %s (%v)", body, line, err)
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d messages were accepted", accepted)
	}
}

func TestExposedNamesAreLegalAndDistinct(t *testing.T) {
	random, wellFormed := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`^[\w-]{1,50}$`)
	someNames := func(pieces ...string) []string {
		names := map[string]bool{}
		for range 6 {
			names["a"+pick(random, pieces...)+pick(random, pieces...)] = true
		}
		return slices.Sorted(maps.Keys(names))
	}
	for range 500 {
		providers, owners := someNames("", "_", ".", "a", "é"), map[string]string{}
		for _, provider := range providers {
			tools := someNames("", "_", "/", ".", "a", "_a", strings.Repeat("x", 70))
			for i, name := range exposedNames(provider, tools, providers) {
				if other, taken := owners[name]; taken || !wellFormed.MatchString(name) {
					t.Fatalf("%s/%s is exposed as %q (also %q)", provider, tools[i], name, other)
				}
				owners[name] = provider + "/" + tools[i]
			}
		}
	}
}

// A schema that led back to itself would overflow the stack, which nothing can recover from.
func TestCheckingArgumentsEndsWhateverTheSchema(t *testing.T) {
	random, compiled := rand.New(rand.NewPCG(5, 6)), 0
	var schema func(depth int) string
	schema = func(depth int) string {
		if depth == 0 {
			return pick(random, `true`, `{"type":"object"}`, `{"required":["b"]}`, `{"$REF":"#"}`,
				`{"$ref":"#"}`, `{"$ref":"#/$defs/a"}`, `{"$ref":"#/$defs/%62"}`, `{"$ref":"#/$defs/a/allOf/0"}`)
		}
		return fmt.Sprintf(pick(random, `%s`, `{"allOf":[%s]}`, `{"AnyOf":[%s]}`, `{"oneOf":[%s]}`, `{"not":%s}`, `{"if":true,"then":%s}`,
			`{"dependentSchemas":{"a":%s}}`, `{"properties":{"a":%s}}`, `{"additionalProperties":%s}`), schema(depth-1))
	}
	for range 2000 {
		text := fmt.Sprintf(`{"inputSchema":{"allOf":[%s],"$defs":{"a":%s,"b":%s}}}`, schema(2), schema(1), schema(1))
		target := newTool("up", "up_a", definition{JSON: []byte(text)})
		if _ = target.check([]byte(`{"a":{"a":{}}}`)); target.schema() != nil {
			compiled++
		}
	}
	if compiled < 100 {
		t.Errorf("only %d schemas were used", compiled)
	}
}
