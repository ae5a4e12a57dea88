package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
)

// fold gives the same result for any two paths that some file system takes for one.
func fold(name string) string { return norm.NFC.String(gateway.FoldKey(name)) }

// An anchor is where a path pattern starts.
type anchor uint8

const (
	inProject anchor = iota
	inHome
	atRoot
	anywhere
)

// A pathPattern is a glob, split at its first wildcard.
type pathPattern struct {
	anchor     anchor
	base, glob string
	// strict is set for ask and deny, which ignore case and cover all under a folder they match.
	strict bool
	// needle is text that any match holds. Most paths fail this much cheaper test.
	needle string
}

func parsePathPattern(text string, strict bool) (pathPattern, error) {
	p := pathPattern{strict: strict}
	onWindows := disk.View{Windows: true}
	if strings.Contains(text, `\`) || len(text) > 1 && text[1] == ':' {
		text = onWindows.Slashed(text)
	}
	switch trimmed := strings.TrimSuffix(text, "/"); {
	case strings.TrimSpace(text) == "":
		return p, errors.New(`a path pattern is empty: write one such as "./**" or "~/.ssh"`)
	case text == "~" || strings.HasPrefix(text, "~/"):
		p.anchor, text = inHome, "."+text[1:]
	case strings.HasPrefix(text, "~") || strings.HasPrefix(text, "$"):
		return p, fmt.Errorf(`%q is not expanded: start it with "~/" for the agent's home folder, or with "./" if it is a name in the project`, text)
	case onWindows.IsAbs(text):
		p.anchor = atRoot
	case strict && (strings.HasPrefix(text, "**/") || !strings.Contains(trimmed, "/") && trimmed != "." && trimmed != ".."):
		p.anchor = anywhere
	}
	text = path.Clean(text)
	switch {
	case !doublestar.ValidatePattern(text):
		return p, fmt.Errorf("%q is not a valid glob: close its [ or {", text)
	case p.anchor == anywhere:
		p.glob = "**/" + strings.TrimPrefix(text, "**/")
	case strings.ContainsAny(text, "*?[{"):
		p.base, p.glob = doublestar.SplitPattern(text)
	default:
		p.base, p.glob = text, "**"
	}
	if strict {
		p.glob = strings.TrimSuffix(fold(p.glob), "/**") + "/**"
		if !strings.ContainsAny(p.glob, "[{") {
			pieces := strings.FieldsFunc(p.glob, func(r rune) bool { return r == '*' || r == '?' || r == '/' })
			p.needle = slices.MaxFunc(append(pieces, ""), func(a, b string) int { return len(a) - len(b) })
		}
	}
	return p, nil
}

// A boundPattern is a pattern with the folders it starts at on one computer.
type boundPattern struct {
	*pathPattern
	roots []string
	// floating replaces the pattern's glob where it has no root, and so applies anywhere.
	floating string
}

func (m *machine) bind(p *pathPattern) boundPattern {
	b := boundPattern{pathPattern: p}
	starts := []string{""}
	switch p.anchor {
	case anywhere:
		b.floating = p.glob
		return b
	case inHome:
		starts = m.spellings(m.Home)
	case inProject:
		starts = m.project()
	case atRoot:
	}
	if starts == nil && p.strict {
		b.floating = path.Join("**", strings.TrimLeft(fold(p.base), "/"), p.glob)
	}
	for _, start := range starts {
		root := m.Join(start, p.base)
		// A link in the project, which anyone may have put there, extends no allow.
		if !p.strict && p.anchor == inProject {
			b.roots = append(b.roots, path.Clean(root))
			continue
		}
		for _, spelling := range m.spellings(root) {
			if p.strict {
				spelling = fold(spelling)
			}
			b.roots = append(b.roots, spelling)
		}
	}
	return b
}

// matches takes a clean path, which for a strict pattern is folded.
func (b boundPattern) matches(name string) bool {
	if !strings.Contains(name, b.needle) {
		return false
	}
	if b.floating != "" {
		return doublestar.MatchUnvalidated(b.floating, strings.TrimPrefix(name, "/"))
	}
	return slices.ContainsFunc(b.roots, func(root string) bool {
		return disk.Within(name, root) && (b.glob == "**" || b.glob == "**/**" || disk.Match(b.glob, strings.TrimPrefix(name[len(root):], "/")))
	})
}

type pathRule struct {
	pathPattern
	ruling
	// exceptions are the "!" patterns of the same list.
	exceptions *[]pathPattern
}

// pathRules judge the reading, or the writing, of files.
type pathRules struct {
	strict   []pathRule // deny and ask
	allow    []pathRule
	fallback ruling
	// hasNarrowAllow says that some allow covers a folder without all that is under it.
	hasNarrowAllow bool
}

func compilePaths(layers []layer, verb string, pick func(Paths) *Patterns) (*pathRules, error) {
	var rules *pathRules
	block := "paths." + verb + "."
	for _, l := range layers {
		patterns := pick(l.Paths)
		if patterns == nil {
			continue
		}
		if rules == nil {
			rules = &pathRules{fallback: ruling{rule: block + "default"}}
		}
		var exceptions [gateway.Allow + 1][]pathPattern
		err := patterns.each(l.at.key("paths", verb), func(action gateway.Action, text string) error {
			glob, isException := strings.CutPrefix(text, "!")
			// An exception to an allow tightens, and is read as widely as an ask.
			pattern, err := parsePathPattern(glob, isException || action != gateway.Allow)
			rules.hasNarrowAllow = rules.hasNarrowAllow || action == gateway.Allow && (isException || !strings.HasSuffix(pattern.glob, "**"))
			switch rule := (pathRule{pattern, listed(block, action, text), &exceptions[action]}); {
			case isException:
				exceptions[action] = append(exceptions[action], pattern)
			case action == gateway.Allow:
				rules.allow = append(rules.allow, rule)
			default:
				rules.strict = append(rules.strict, rule)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if patterns.Default != nil {
			rules.fallback.action = *patterns.Default
		}
	}
	return rules, nil
}

// A boundRule is a rule on one computer.
type boundRule struct {
	boundPattern
	rule *pathRule
}

func (m *machine) bindAll(rules []pathRule) []boundRule {
	if len(rules) == 0 {
		return nil
	}
	bound, ok := m.bound[&rules[0]]
	if !ok {
		bound = make([]boundRule, len(rules))
		for i := range rules {
			bound[i] = boundRule{m.bind(&rules[i].pathPattern), &rules[i]}
		}
		if m.bound == nil {
			m.bound = map[*pathRule][]boundRule{}
		}
		m.bound[&rules[0]] = bound
	}
	return bound
}

func (m *machine) applies(b boundRule, name string) bool {
	return b.matches(name) && !slices.ContainsFunc(*b.rule.exceptions, func(p pathPattern) bool { return m.bind(&p).matches(fold(name)) })
}
