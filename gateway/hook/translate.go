package hook

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// placeKeys are the arguments from which policy learns where a call acts. A tool
// would ignore one that is not its own, so such a call is refused.
var placeKeys = []string{"cwd", "shell", "path", "paths", "glob", "patch", "url"}

// builtInProviders cannot be the names of MCP servers, whose tools would get the built-in ones' rules.
var builtInProviders = []string{"exec", "bash", "file", "notebook", "http", "agent"}

// A translation is a question in the gate's vocabulary.
type translation struct {
	call gateway.Call
	// quiet is set for a tool that only manages the agent's own conversation.
	quiet bool
	// server and serverTool are set for an MCP call.
	server, serverTool string

	tool    *tool    // nil if the arguments pass unchanged
	renamed []rename // as in this call
	fixed   map[string]jsontext.Value
}

func translate(q question) (*translation, error) {
	if len(q.Input) == 0 || q.Input.Kind() == 'n' {
		q.Input = jsontext.Value("{}")
	}
	if err := gateway.CheckObject(q.Input); err != nil {
		return nil, err
	}
	t := &translation{call: gateway.Call{
		Agent: cmp.Or(q.Agent, q.Client), Tool: q.Tool, Args: []byte(q.Input),
		Session: q.Session, Dir: q.Dir, Project: q.Project, Reason: q.Reason,
	}}
	c := clientNamed(q.Client)
	t.server, t.serverTool = serverOf(q)
	switch {
	case slices.Contains(builtInProviders, strings.ToLower(t.server)):
		t.call.Tool = "mcp-" + t.server + "/" + t.serverTool
	case t.server != "":
		t.call.Tool = t.server + "/" + t.serverTool
	case c == nil || strings.Contains(q.Tool, "/"):
	default:
		t.call.Tool, t.quiet = c.name+"/"+q.Tool, slices.Contains(c.quiet, q.Tool)
		if i := slices.IndexFunc(c.tools, func(t tool) bool { return t.native == q.Tool }); i >= 0 {
			return t, t.adopt(&c.tools[i], q.Fixed)
		}
	}
	return t, nil
}

// check is [gateway.Call.Check] but for the arguments, which translate has been through.
func (t *translation) check() error {
	call := t.call
	call.Args = nil
	return call.Check()
}

func serverOf(q question) (server, tool string) {
	if q.Server != "" {
		return q.Server, q.Tool
	}
	if rest, ok := strings.CutPrefix(q.Tool, "mcp__"); ok {
		if server, tool, ok := strings.Cut(rest, "__"); ok {
			return server, tool
		}
	}
	return "", ""
}

// adopt gives the call the name and the argument names of a known tool.
func (t *translation) adopt(known *tool, fixed map[string]jsontext.Value) error {
	args, err := membersOf(t.call.Args)
	if err != nil || known.unless != "" && args.get(known.unless) != nil {
		return err
	}
	t.tool, t.call.Tool, t.fixed = known, known.name, map[string]jsontext.Value{}
	for i, arg := range args {
		name, own := known.nameFor(arg.key)
		if !own && slices.Contains(placeKeys, gateway.FoldKey(name)) {
			return fmt.Errorf("%w: %s has no argument %q", gateway.ErrInvalid, known.native, name)
		}
		if own {
			args[i].key, t.renamed = name, append(t.renamed, rename{arg.key, name})
		}
	}
	maps.Copy(t.fixed, fixed)
	if known.shell != "" {
		t.fixed["shell"] = jsontext.Value(strconv.Quote(known.shell))
	}
	for _, key := range slices.Sorted(maps.Keys(t.fixed)) {
		args = append(args, member{key, t.fixed[key]})
	}
	t.call.Args, err = args.object()
	return err
}

func (t *tool) nameFor(native string) (name string, own bool) {
	if i := slices.IndexFunc(t.keys, func(key rename) bool { return key.native == native }); i >= 0 {
		return t.keys[i].name, true
	}
	return native, false
}

// native spells edited arguments as the client does. It fails unless the client
// would run just what the approver saw.
func (t *translation) native(edited []byte) (jsontext.Value, error) {
	if t.tool == nil {
		return edited, nil
	}
	args, err := membersOf(edited)
	if err != nil {
		return nil, err
	}
	for key, value := range t.fixed {
		if !sameJSON(args.get(key), value) {
			return nil, fmt.Errorf("%q cannot be changed", key)
		}
	}
	args = slices.DeleteFunc(args, func(arg member) bool { return t.fixed[arg.key] != nil })
	keys := slices.Concat(t.renamed, t.tool.keys)
	for i, arg := range args {
		if at := slices.IndexFunc(keys, func(key rename) bool { return key.name == arg.key }); at >= 0 {
			args[i].key = keys[at].native
		} else if _, own := t.tool.nameFor(arg.key); own || slices.Contains(placeKeys, gateway.FoldKey(arg.key)) {
			return nil, fmt.Errorf("%q cannot be set", arg.key)
		}
	}
	return args.object()
}

func sameJSON(a, b []byte) bool {
	return gateway.Call{Args: a}.Fingerprint() == gateway.Call{Args: b}.Fingerprint()
}

// members is a JSON object in its own order, with each value's own bytes.
type members []member

type member struct {
	key   string
	value jsontext.Value
}

// membersOf takes apart an object that has passed [gateway.CheckObject].
func membersOf(object []byte) (members, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	var all members
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		all = append(all, member{key, object[end-len(value) : end : end]})
	}
	return all, nil
}

func (m members) get(key string) jsontext.Value {
	if i := slices.IndexFunc(m, func(one member) bool { return one.key == key }); i >= 0 {
		return m[i].value
	}
	return nil
}

// object fails if renaming has given two members one name.
func (m members) object() ([]byte, error) {
	out, seen := []byte("{"), map[string]bool{}
	for i, one := range m {
		folded := gateway.FoldKey(one.key)
		if seen[folded] {
			return nil, fmt.Errorf("%w: two arguments both stand for %q", gateway.ErrInvalid, one.key)
		}
		seen[folded] = true
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, one.key) // a decoded key is valid UTF-8
		out = append(append(out, ':'), one.value...)
	}
	return append(out, '}'), nil
}
