package policy

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
	"github.com/airlock/airlock/gateway/process"
)

// facts are what a call's Machine holds.
type facts struct {
	// Remote says that the gate cannot look at this computer, and must go by Answers.
	Remote  bool   `json:"remote,omitzero"`
	Windows bool   `json:"windows,omitzero"`
	Mac     bool   `json:"mac,omitzero"`
	Home    string `json:"home,omitzero"`
	// Protected lists Airlock's own files, as named and as resolved.
	Protected []string `json:"protected,omitzero"`
	// Program is the airlock that hooks run, in the same two spellings.
	Program []string `json:"program,omitzero"`
	// ClientHomes maps a folder such as ".claude" to where a variable has moved it.
	ClientHomes map[string]string `json:"clientHomes,omitzero"`
	CDPath      bool              `json:"cdPath,omitzero"`
	Answers     *disk.Answers     `json:"answers,omitzero"`
}

// Unreachable is the Machine of a call from another computer that brought none.
var Unreachable = json.RawMessage(`{"remote":true}`)

func localFacts(of process.Process, protected []string) facts {
	f := facts{Windows: runtime.GOOS == "windows", Mac: runtime.GOOS == "darwin", CDPath: of.CDPath != "", ClientHomes: map[string]string{}}
	view := disk.View{Live: true, Windows: f.Windows}
	absolute := func(name string) string {
		name, _ = filepath.Abs(name)
		return view.Slashed(name)
	}
	if of.Home != "" {
		f.Home = absolute(of.Home)
	}
	for _, name := range protected {
		if name != "" {
			f.Protected = append(f.Protected, spellings(&view, absolute(name))...)
		}
	}
	if of.Program != "" {
		f.Program = spellings(&view, absolute(of.Program))
	}
	for _, client := range clients {
		if moved := of.Folders[client.variable]; moved != "" {
			f.ClientHomes[client.folder] = absolute(filepath.Join(moved, client.inVariable))
		}
	}
	return f
}

// spellings returns a path as written and, if that differs, where it leads.
func spellings(view *disk.View, name string) []string {
	names := []string{path.Clean(name)}
	if place, _ := view.Resolve(name); place.Path != "" && place.Path != names[0] {
		names = append(names, place.Path)
	}
	return names
}

// Survey returns the call's Machine. It runs on the agent's computer; remote
// says that the gate is on another, and home is Airlock's folder here, if any.
func Survey(call gateway.Call, hook process.Process, remote bool, home string) json.RawMessage {
	f := localFacts(hook, []string{home, hook.Program})
	if remote && call.Check() == nil {
		m := newMachine(f, call)
		m.surveying = true
		m.answerCommonRoots()
		t := trial{call: call, rules: curiousRules(), machine: m}
		t.run()
		f.Answers = &m.Answers
	}
	f.Remote = remote
	// A name that is not UTF-8 arrives changed, and so goes unanswered.
	report, err := jsonv2.Marshal(f, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return Unreachable
	}
	return report
}

// curiousRules stop at nothing, and so ask every question that any rules would.
func curiousRules() *agentRules {
	all := &pathRules{fallback: ruling{action: gateway.Allow}}
	return &agentRules{tools: toolRules{fallback: gateway.Allow}, exec: execRules{fallback: all.fallback}, read: all, write: all}
}

// A machine is one call's view of the agent's computer.
type machine struct {
	disk.View
	facts facts
	call  gateway.Call
	// surveying says that the rules which will judge the call are not known here.
	surveying bool

	places   map[string][]string       // spellings, by path
	own      []string                  // facts.Protected, folded
	settings []string                  // see hookSettings
	bound    map[*pathRule][]boundRule // by the first rule of each list
}

func (p *Policy) machineOf(call gateway.Call) (*machine, error) {
	if len(call.Machine) == 0 {
		return newMachine(p.here, call), nil
	}
	var f facts
	if err := jsonv2.Unmarshal(call.Machine, &f); err != nil {
		return nil, err
	}
	// Even a call that came over the network may be from this very computer.
	f.Protected = slices.Concat(f.Protected, p.here.Protected)
	if !f.Remote {
		f.Windows, f.Home = p.here.Windows, cmp.Or(f.Home, p.here.Home)
	}
	return newMachine(f, call), nil
}

func newMachine(f facts, call gateway.Call) *machine {
	m := &machine{View: disk.View{Live: !f.Remote, Windows: f.Windows, Home: f.Home}, facts: f, call: call}
	if f.Answers != nil {
		m.Answers = *f.Answers
	}
	return m
}

// isSilent reports whether the computer told nothing at all about its files.
func (m *machine) isSilent() bool { return m.facts.Remote && m.facts.Answers == nil }

// dir is where the call's relative paths start, or "".
func (m *machine) dir() string { return m.Slashed(cmp.Or(m.call.Dir, m.call.Project)) }

func (m *machine) spellings(name string) []string {
	if !m.IsAbs(name) {
		return nil
	}
	names, ok := m.places[name]
	if !ok {
		if names = spellings(&m.View, name); m.places == nil {
			m.places = map[string][]string{}
		}
		m.places[name] = names
	}
	return names
}

// project returns the spellings of the call's project, the resolved one last.
func (m *machine) project() []string {
	names := m.spellings(m.Slashed(m.call.Project))
	if slices.ContainsFunc(names, m.isTooWide) {
		return nil
	}
	return names
}

// isTooWide reports whether a folder is a root, or holds the home folder.
func (m *machine) isTooWide(dir string) bool {
	return disk.Parent(dir) == dir || slices.ContainsFunc(m.spellings(m.Home), func(home string) bool { return disk.Within(fold(home), fold(dir)) })
}

// answerCommonRoots resolves the links that a path rule is likely to start at.
func (m *machine) answerCommonRoots() {
	for _, dir := range slices.Concat([]string{"/"}, m.spellings(m.Home), m.project()) {
		for _, link := range m.Links(dir) {
			m.spellings(link)
		}
	}
}
