package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
)

const (
	ruleUnresolved = "paths.unresolved"
	ruleUnchecked  = "paths.unchecked"
)

var errUnknownPath = errors.New("it is not known until the call runs")

// A pathTrial judges one access.
type pathTrial struct {
	*trial
	disk.Access
	arg string
	// inPassing says that a search comes upon the path without naming it.
	inPassing bool
}

// startDirs returns the folders that an access may start from, with "" for an unknown one.
func startDirs(access disk.Access) []string {
	if access.Dirs == nil {
		return []string{""}
	}
	return access.Dirs
}

func (t *trial) judgeAccess(access disk.Access, arg string) {
	if access.Tree != nil {
		access.Tree = access.Tree.Bounded()
	}
	p := pathTrial{trial: t, Access: access, arg: arg}
	for _, dir := range startDirs(access) {
		switch {
		case t.denial != nil:
		case access.Mode == disk.Mention:
			p.judgeMention(dir)
		default:
			p.judge(t.machine.Join(dir, access.Path))
		}
	}
}

// isNew reports whether this is the call's first such use of name.
func (p pathTrial) isNew(name string) bool {
	key := string(rune('0'+p.Mode)) + name
	if p.Tree != nil {
		key += fmt.Sprintf("\x00%#v", *p.Tree)
	}
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	isNew := !p.seen[key]
	p.seen[key] = true
	return isNew
}

func (p pathTrial) judge(name string) {
	m := p.machine
	if p.Unknown || p.Dirs == nil && !m.IsAbs(name) {
		// What is known of the name may already settle it.
		known := name
		if p.Unknown {
			known = name[:strings.LastIndexByte(name, '/')+1]
		}
		p.judgeNames(append(m.spellings(known), path.Clean(known)), true)
		p.unresolved(p.Part, errUnknownPath)
		return
	}
	if !p.isNew(name) {
		return
	}
	place, err := m.Resolve(name)
	if err != nil {
		p.judgeNames([]string{path.Clean(name)}, true)
		p.unresolved(name, err)
		return
	}
	// Listing a secret file shows only its name.
	caught := p.judgeNames(slices.Compact([]string{path.Clean(name), place.Path}), p.Mode != disk.List || place.IsDir)
	if !caught {
		p.judgePlace(place)
	}
	if p.Tree != nil && (place.IsDir || p.Mode == disk.Write) {
		p.judgeTree(place)
	}
}

func (p pathTrial) verb() string {
	return [...]string{disk.Mention: "using ", disk.List: "looking at ", disk.Read: "reading ", disk.Write: "writing "}[p.Mode]
}

func (p pathTrial) find(action gateway.Action, rule, reason string, scope gateway.Scope) {
	p.add(action, gateway.Cause{Rule: rule, Reason: reason, Arg: p.arg, Part: p.Part, Scope: scope})
}

func (p pathTrial) own() *pathRules {
	if p.Mode == disk.Write {
		return p.rules.write
	}
	return p.rules.read
}

// strictRules returns the deny and ask rules for reading, then those for writing.
// What may not be read may not be written either.
func (p pathTrial) strictRules() (lists [2][]boundRule) {
	if p.rules.read != nil {
		lists[0] = p.machine.bindAll(p.rules.read.strict)
	}
	if p.rules.write != nil && p.Mode == disk.Write {
		lists[1] = p.machine.bindAll(p.rules.write.strict)
	}
	return lists
}

// judgeNames applies the protection and the strict rules to each spelling of a path.
// It reports whether a rule matched.
func (p pathTrial) judgeNames(names []string, withAsks bool) (caught bool) {
	for _, name := range names {
		folded := fold(name)
		if what := p.machine.protects(folded, p.Mode); what != "" {
			p.find(gateway.Ask, ruleProtected, brief(name)+" "+what, gateway.Scope{})
		}
		for list, rules := range p.strictRules() {
			asks := withAsks // one is enough for a person to read
			for _, b := range rules {
				if (asks || b.rule.action == gateway.Deny) && p.machine.applies(b, folded) {
					asks = false
					// An ask about reading does not stand in for the write rules, which may deny.
					caught = caught || list == 1 || p.Mode != disk.Write
					p.findStrict(b.rule.ruling, name)
				}
			}
		}
	}
	return caught
}

// findStrict reports a deny or ask rule. Only a search that meets a file in
// passing can be granted, under a rule of its own that lifts no other read of it.
func (p pathTrial) findStrict(r ruling, name string) {
	if p.inPassing && r.action == gateway.Ask && utf8.ValidString(name) {
		p.find(r.action, r.rule+", in a search", r.reason("searching "+name), gateway.Scope{Kind: gateway.ScopeRead, Value: name})
		return
	}
	p.find(r.action, r.rule, r.reason(p.verb()+name), gateway.Scope{})
}

// judgePlace applies the allow rules and the default.
func (p pathTrial) judgePlace(place disk.Place) {
	rules := p.own()
	if rules == nil {
		return
	}
	r := rules.fallback
	for _, b := range p.machine.bindAll(rules.allow) {
		if p.machine.applies(b, place.Path) {
			r = b.rule.ruling
			break
		}
	}
	// A line is allowed in the name of its commands.
	if r.action != gateway.Allow || p.call.Tool != execTool {
		p.find(r.action, r.rule, r.reason(p.verb()+place.Path), p.machine.scopeOf(place, p.Mode))
	}
}

// scopeOf is the folder of a file or, where that would be too much to grant, the file alone.
func (m *machine) scopeOf(place disk.Place, mode disk.Mode) gateway.Scope {
	scope := gateway.Scope{Kind: gateway.ScopeRead, Value: place.Path}
	if mode == disk.Write {
		scope.Kind = gateway.ScopeWrite
	}
	if parent := disk.Parent(place.Path); !place.IsDir && !m.isTooWide(parent) {
		scope.Value = parent
	}
	if m.isTooWide(scope.Value) || !utf8.ValidString(scope.Value) {
		return gateway.Scope{}
	}
	return scope
}

func (p pathTrial) unresolved(name string, err error) {
	action := gateway.Ask
	switch rules := p.own(); {
	case rules != nil:
		action = min(action, rules.fallback.action)
	case errors.Is(err, errUnknownPath):
		if p.Mode == disk.List || p.Mode == disk.Read && !p.Inherited {
			return
		}
	case errors.Is(err, disk.ErrRelative) || p.machine.isSilent():
		return // no rule is about where paths lead, and the name has been checked
	}
	p.find(action, ruleUnresolved, "cannot tell which files are reached by "+brief(name)+": "+brief(err.Error()), gateway.Scope{})
}
