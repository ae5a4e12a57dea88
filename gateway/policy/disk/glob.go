package disk

import (
	"regexp"
	"strings"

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
		matcher, err := compileStep(step)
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
				if hidden || slash != "" && kind == file || !matcher.MatchString(name) {
					continue
				}
				next = append(next, found[j]+name+slash)
				if deep && kind == folder {
					found = append(found, found[j]+name+slash)
				}
			}
			// Before 5.2, bash lets ".*" match the parent folder.
			if names != nil && strings.HasPrefix(step, ".") && matcher.MatchString("..") {
				next = append(next, found[j]+".."+slash)
			}
		}
		found = next
	}
	return found, nil
}

func compileStep(step string) (*regexp.Regexp, error) {
	mode := pattern.EntireString
	if strings.Contains(step, "[") {
		mode |= pattern.NoGlobCase // in many locales [a-z] holds capitals
	}
	expr, err := pattern.Regexp(step, mode)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(expr)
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
