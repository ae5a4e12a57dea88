package disk

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

type ignoreRule struct {
	dir, glob                 string
	anchored, dirOnly, undoes bool
	// byByte is set for a glob with ? or [, which to git stand for a byte and not a character.
	byByte bool
}

// ignoresAbove returns the rules that reach dir from the folders above it, and
// whether dir is in a repository at all.
func (v *View) ignoresAbove(dir string) (rules []ignoreRule, inRepository bool) {
	has := func(name string) bool {
		kind, err := v.kind(child(dir, name))
		return err == nil && kind != absent
	}
	var above []string
	for !has(".git") {
		if Parent(dir) == dir {
			return nil, false
		}
		dir = Parent(dir)
		above = append(above, dir)
	}
	for _, dir = range slices.Backward(above) {
		rules = v.addIgnores(rules, dir, has)
	}
	return rules, true
}

// addIgnores extends rules with those of dir. In doubt, nothing is ignored.
func (v *View) addIgnores(rules []ignoreRule, dir string, has func(name string) bool) []ignoreRule {
	if has(".git") {
		rules = nil
	}
	// ripgrep lets these two undo any .gitignore, at any depth.
	if has(".ignore") || has(".rgignore") {
		return []ignoreRule{{}}
	}
	if !has(".gitignore") || len(rules) > 0 && rules[0] == (ignoreRule{}) {
		return rules
	}
	text, err := v.ignoreFile(child(dir, ".gitignore"))
	if err != nil {
		return nil
	}
	rules = slices.Clip(rules)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		rule := ignoreRule{dir: dir, byByte: strings.ContainsAny(line, "?[")}
		line, rule.undoes = strings.CutPrefix(strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), " "), "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		rule.anchored, rule.glob = strings.Contains(line, "/"), strings.TrimPrefix(line, "/")
		if inside, ok := strings.CutSuffix(rule.glob, "/**"); ok {
			rule.glob = inside + "/**/*" // not the folder itself
		}
		if isDoubtful(line) {
			rule.glob = "**"
		}
		if line != "" && (rule.undoes || line[0] != '#' && !isDoubtful(line)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// isDoubtful reports whether git, ripgrep and [Match] might not all read a glob alike.
func isDoubtful(glob string) bool {
	return strings.ContainsAny(glob, `{}\`) || strings.ContainsFunc(glob, unicode.IsControl) ||
		strings.Contains(glob, "[:") || !doublestar.ValidatePattern(glob)
}

func isIgnored(rules []ignoreRule, name string, isDir bool) bool {
	base := path.Base(name)
	for _, rule := range slices.Backward(rules) {
		subject := base
		if rule.anchored {
			subject = strings.TrimPrefix(name[len(rule.dir):], "/")
		}
		matches := Match(rule.glob, subject)
		if rule.byByte && utf8.RuneCountInString(subject) != len(subject) {
			matches = rule.undoes
		}
		if matches && (isDir || !rule.dirOnly) {
			return !rule.undoes
		}
	}
	return false
}

// Match reports whether name fits a glob in which "**" spans folders.
func Match(glob, name string) bool {
	// Most names fail on the literal end of the glob, which is much the cheaper test.
	tail := glob[strings.LastIndexAny(glob, `*?]}\/`)+1:]
	return strings.HasSuffix(name, tail) && doublestar.MatchUnvalidated(glob, name)
}
