package policy

import (
	"errors"
	"path"
	"slices"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
)

// judgeTree judges all that the access reaches under a folder.
func (p pathTrial) judgeTree(place disk.Place) {
	m, folded := p.machine, fold(place.Path)
	holds := m.holdsProtected(folded, p.Mode)
	if holds != "" && !p.Tree.Narrows() {
		p.find(gateway.Ask, ruleProtected, brief(place.Path)+" "+holds, gateway.Scope{})
	}
	if !place.IsDir || holds == "" && p.Mode != disk.Write && p.rules.read == nil && !p.Tree.Follow && !p.Tree.OpensLinks {
		return
	}
	inner := p
	inner.Tree, inner.inPassing = nil, p.Tree.Search && p.Tree.Include == nil && p.Mode == disk.Read
	err := m.Walk(place.Path, p.Tree, func(entry disk.Entry) {
		switch {
		case entry.IsLink && entry.Named && (p.Tree.Follow || p.Tree.OpensLinks):
			whole := p
			whole.Tree = &disk.Filter{Follow: p.Tree.Follow}
			whole.judge(entry.Path)
		case entry.IsLink && p.Tree.Follow:
			p.judge(entry.Path)
		case m.surveying, entry.IsLink && p.Mode != disk.Write:
		case entry.IsDir && path.Base(entry.Path) == ".github": // what is in it comes next
		default:
			inner.judgeNames([]string{entry.Path}, true)
			inner.judgeNarrowAllow(entry)
		}
	})
	switch {
	case err == nil:
	case !errors.Is(err, disk.ErrTooMany) || holds != "" || p.reachesStrictRoot(folded):
		p.unresolved(place.Path, err)
	case p.own() != nil || p.Mode == disk.Write:
		p.find(gateway.Ask, ruleUnchecked, brief(place.Path)+" holds too many files to check each", m.scopeOf(place, p.Mode))
	}
}

// judgeNarrowAllow judges a file in a tree, where allowing the folder may not allow it.
func (p pathTrial) judgeNarrowAllow(entry disk.Entry) {
	if rules := p.own(); rules != nil && rules.hasNarrowAllow {
		p.judgePlace(disk.Place{Path: entry.Path, Exists: true, IsDir: entry.IsDir})
	}
}

// reachesStrictRoot reports whether a deny or ask rule names something under a folder.
func (p pathTrial) reachesStrictRoot(folded string) bool {
	for _, rules := range p.strictRules() {
		for _, b := range rules {
			if b.rule.action == gateway.Deny && b.floating != "" ||
				slices.ContainsFunc(b.roots, func(root string) bool { return disk.Within(root, folded) }) {
				return true
			}
		}
	}
	return false
}
