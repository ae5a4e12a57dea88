package connect

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

func commentsIn(d *document) (comments string) {
	for v := range d.root.All() {
		extra := string(v.BeforeExtra) + string(v.AfterExtra)
		switch container := v.Value.(type) {
		case *hujson.Object:
			extra += string(container.AfterExtra)
		case *hujson.Array:
			extra += string(container.AfterExtra)
		}
		comments += strings.Join(strings.Fields(extra), "")
	}
	return comments
}

func FuzzAnEditDisturbsNothingElse(f *testing.F) {
	for _, seed := range []string{"", `{"a":1}`, "\ufeff{\r\n\t\"a\": [1,], // one\r\n}\r\n", "{ /* none */ }", "{\n\r\"a\":0}", "{\n  \"a\": 1 // one\n  , \"b\": {} /* two */\n}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const key = "added by the test"
		d, err := parseDocument(data)
		if err != nil || member(&d.root, key) != nil {
			return
		}
		want, comments := canonical(d.root), commentsIn(d)
		_, hadCommas := extensions(&d.root)
		reread := func() {
			text := d.bytes()
			if d, err = parseDocument(text); err != nil {
				t.Fatalf("%q became %q: %v", data, text, err)
			}
			if _, commas := extensions(&d.root); len(commentsIn(d)) != len(comments) || commas && !hadCommas {
				t.Fatalf("%q became %q, with other comments or a trailing comma", data, text)
			}
		}
		d.push(d.ensure(&d.root, 0, key, "[]"), 1, `{"a":[1]}`)
		if reread(); len(elementsOf(member(&d.root, key))) != 1 {
			t.Fatalf("%q became %q, without the new member", data, d.bytes())
		}
		d.remove(&d.root, member(&d.root, key))
		if reread(); strings.Join(strings.Fields(canonical(d.root)), "") != strings.Join(strings.Fields(want), "") {
			t.Fatalf("%q became %q", data, d.bytes())
		}
		for len(membersOf(&d.root)) > 0 {
			left := len(membersOf(&d.root)) - 1
			d.remove(&d.root, &membersOf(&d.root)[left/2].Value)
			text := d.bytes()
			if d, err = parseDocument(text); err != nil || len(membersOf(&d.root)) != left {
				t.Fatalf("%q became %q, which should have %d members: %v", data, text, left, err)
			}
		}
	})
}

func FuzzATOMLServerCanBePutBack(f *testing.F) {
	f.Add("a = 1\r\n[mcp_servers.x] # one\r\nargs = [\r\n'b']\r\n\r\n# two\r\n[mcp_servers.y]\r\n[mcp_servers.x.env]\r\nK = 'v'")
	f.Add("[mcp_servers.x]\ncommand = '''\n[a]\n# b'''\n[[c]]\n")
	f.Add("mcp_servers.x = {command = 'a'}\n")
	f.Fuzz(func(t *testing.T, file string) {
		want, err := parseTOML([]byte(file))
		if err != nil || entriesOf(want[tomlServersKey])["x"] == nil {
			return
		}
		rest, text, err := tomlServers{}.take([]byte(file), "x")
		if err != nil {
			return // the file is left alone
		}
		whole, err := tomlServers{}.put(rest, "x", text)
		got, _ := parseTOML(whole)
		// What is put back takes the file's line endings, within its strings too.
		if plain := strings.NewReplacer("\r", ""); err != nil || plain.Replace(fmt.Sprint(got)) != plain.Replace(fmt.Sprint(want)) {
			t.Fatalf("%q came back as %q: %v", file, whole, err)
		}
	})
}

func FuzzHookLineIsReadBack(f *testing.F) {
	f.Add("/Users/o'brien/My Apps", `$HOME/"a" \b*`)
	f.Fuzz(func(t *testing.T, folder, agent string) {
		if !utf8.ValidString(folder) || !utf8.ValidString(agent) || strings.ContainsFunc(folder+agent, unicode.IsControl) {
			return
		}
		want := Invocation{Program: folder + "/airlock", Client: "codex", Agent: agent, Home: folder, Deadline: 1e9}
		line := want.line(Client{}, "linux") + guard
		if got, ours, err := parseLine(line); got != want || !ours || err != nil {
			t.Fatalf("%s was read as %+v: %v", line, got, err)
		}
	})
}
