package disk

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/pattern"
)

const maxGlobSteps = 64

// Glob returns all that a shell could expand glob to in dir, spelled as the
// shell would. Shells differ on "**" and on ranges, so it takes the widest reading.
func (v *View) Glob(dir, glob string) ([]string, error) {
	steps := strings.Split(glob, "/")
	if len(glob) > MaxPathBytes || len(steps) > maxGlobSteps || strings.Contains(glob, "***/") { // in zsh, that follows links
		return nil, errTooLong
	}
	found := []string{""}
	for i, step := range steps {
		slash := "/"
		if i == len(steps)-1 {
			slash = ""
		}
		if !pattern.HasMeta(step, 0) {
			for j := range found {
				found[j] += Unescape(step) + slash
			}
			continue
		}
		matches, err := matcherOf(step)
		if err != nil {
			return nil, err
		}
		var next []string
		deep := step == "**" && slash != ""
		if deep {
			next = append(next, found...)
		}
		for j := 0; j < len(found); j++ {
			names, err := v.namesIn(v.Join(dir, found[j]+"."))
			if err != nil {
				return nil, err
			}
			for _, entry := range names {
				kind, name := entry[:1], entry[1:]
				hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(Unescape(step), ".")
				if hidden || slash != "" && kind == file || !matches(name) {
					continue
				}
				next = append(next, found[j]+name+slash)
				if deep && kind == folder {
					found = append(found, found[j]+name+slash)
				}
			}
			// Before 5.2, bash lets ".*" match the parent folder.
			if names != nil && strings.HasPrefix(step, ".") && matches("..") {
				next = append(next, found[j]+".."+slash)
			}
		}
		found = next
	}
	return found, nil
}

// matcherOf takes each reading that a locale may give: by character or by byte, and
// with [a-z] holding capitals or not. The latter alone would keep e out of [!E].
func matcherOf(step string) (func(name string) bool, error) {
	modes := []pattern.Mode{0}
	if strings.Contains(step, "[") {
		modes = append(modes, pattern.NoGlobCase)
	}
	var readings []string
	for _, spelling := range slices.Compact([]string{step, spreadBytes(step)}) {
		for _, mode := range modes {
			expr, err := pattern.Regexp(spelling, mode|pattern.EntireString)
			if err != nil {
				return nil, err
			}
			readings = append(readings, "(?:"+expr+")")
		}
	}
	matcher, err := regexp.Compile(strings.Join(readings, "|"))
	return func(name string) bool {
		spread := spreadBytes(name)
		return matcher.MatchString(name) || spread != name && matcher.MatchString(spread)
	}, err
}

// spreadBytes makes a character of each byte.
func spreadBytes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	characters := make([]rune, len(text))
	for i := range len(text) {
		characters[i] = rune(text[i])
	}
	return string(characters)
}

func (v *View) namesIn(dir string) ([]string, error) {
	place, err := v.Resolve(dir)
	if err != nil || !place.IsDir {
		return nil, err
	}
	return v.list(place.Path)
}

// Unescape removes the backslashes that quote the next character.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
