package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// maxNameLength leaves room for "mcp__airlock__", the longest prefix that a client
// adds, in the 64 characters that every model API takes.
const maxNameLength = 50

// exposedNames returns the names by which clients know one provider's tools.
//
// They depend on the other providers' names but not on their tools, so no name
// changes hands when a slower upstream comes up, or when one adds a tool.
func exposedNames(provider string, tools, providers []string) []string {
	claims := map[string]int{}
	for _, tool := range tools {
		claims[legal(tool)]++
	}
	prefix := legal(provider)
	// A rival's names could be mistaken for this provider's, and it has the better right to them.
	var rivals []string
	for _, other := range providers {
		theirs := legal(other) + "_"
		if other != provider && strings.HasPrefix(theirs, prefix+"_") && (theirs != prefix+"_" || prefix != provider) {
			rivals = append(rivals, theirs)
		}
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		plain := legal(tool)
		name := prefix + "_" + plain
		if slices.ContainsFunc(rivals, func(theirs string) bool { return strings.HasPrefix(name, theirs) }) {
			name = prefix + "-" + mark(provider) + "_" + plain
		}
		if len(name) > maxNameLength || plain != tool && claims[plain] > 1 {
			suffix := "_" + mark(provider+"/"+tool)
			name = name[:min(len(name), maxNameLength-len(suffix))] + suffix
		}
		names[i] = name
	}
	return names
}

// legal replaces each character that some client would rewrite or refuse.
func legal(name string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '-' {
			return r
		}
		return '_'
	}, name)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func mark(name string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(name))) }

// namesOf is exposedNames for an upstream. With no prefix, a name still gets one
// if it could be taken for another provider's, or does not fit as it is.
func (p *provider) namesOf(own, providers []string) []string {
	names := exposedNames(p.name, own, providers)
	for i, name := range own {
		if p.upstream.NoPrefix && legal(name) == name && len(name) <= maxNameLength &&
			!slices.ContainsFunc(providers, func(other string) bool { return hasPrefixOf(other, name) }) {
			names[i] = name
		}
	}
	return names
}

func hasPrefixOf(provider, name string) bool {
	rest, ok := strings.CutPrefix(name, legal(provider))
	return ok && (strings.HasPrefix(rest, "_") || strings.HasPrefix(rest, "-"+mark(provider)))
}

// mayHave reports whether a tool or prompt of that name has this upstream's prefix.
func (p *provider) mayHave(name string) bool {
	return strings.HasPrefix(name, p.name+"/") || hasPrefixOf(p.name, name)
}
