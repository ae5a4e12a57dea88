package mcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxNameLength is the longest tool name that every model API takes.
const maxNameLength = 64

// A catalog is the table of tools at one moment. It never changes.
type catalog struct {
	providers []*provider      // by name
	tools     []*tool          // by provider, then in the upstream's order
	byName    map[string]*tool // by the name that clients know, and by "provider/tool"
}

type tool struct {
	provider *provider // nil for a local tool
	local    *LocalTool
	ownName  string // as the upstream knows it
	fullName string // "provider/tool", as policy knows it
	listing  *sdk.Tool
	// heldListing is listing for an agent whose calls to it wait for a person.
	heldListing func() *sdk.Tool
}

func newCatalog(providers []*provider, locals []LocalTool) *catalog {
	slices.SortFunc(providers, func(a, b *provider) int { return cmp.Compare(a.name, b.name) })
	c := &catalog{providers: providers, byName: map[string]*tool{}}
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	for _, local := range locals {
		provider, own, _ := strings.Cut(local.Name, "/")
		listed := sdk.Tool{Description: local.Description}
		_ = json.Unmarshal(local.InputSchema, &listed.InputSchema)
		c.add(&tool{local: &local, ownName: own, fullName: local.Name}, listed, exposedNames(provider, []string{own}, names)[0])
	}
	for _, p := range providers {
		listed := p.current().tools
		own := make([]string, len(listed))
		for i, t := range listed {
			own[i] = t.Name
		}
		for i, name := range exposedNames(p.name, own, names) {
			c.add(&tool{provider: p, ownName: own[i], fullName: p.name + "/" + own[i]}, *listed[i], name)
		}
	}
	return c
}

func (c *catalog) add(t *tool, listed sdk.Tool, name string) {
	if c.byName[name] == nil && c.byName[t.fullName] == nil {
		t.listing = listingOf(listed, name)
		t.heldListing = sync.OnceValue(func() *sdk.Tool { return withReason(*t.listing) })
		c.tools, c.byName[name], c.byName[t.fullName] = append(c.tools, t), t, t
	}
}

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

// candidates returns the providers that a name not in the table could come from.
func (c *catalog) candidates(name string) []*provider {
	return slices.DeleteFunc(slices.Clone(c.providers), func(p *provider) bool {
		prefix := legal(p.name)
		return !strings.HasPrefix(name, p.name+"/") && !strings.HasPrefix(name, prefix+"_") && !strings.HasPrefix(name, prefix+"-"+mark(p.name))
	})
}
