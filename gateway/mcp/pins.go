package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// pinsKind is the kind of store item that holds one upstream's pins, under its name.
const pinsKind = "mcp-pins"

// instructionsName is what a server's instructions are pinned under, since a model reads them too.
const instructionsName = "server:instructions"

// A definition is one entry of tools/list.
type definition struct {
	Name string         `json:"name"`
	JSON jsontext.Value `json:"json"`
	// Gone marks the pin of a tool that is no longer listed. It stays, or a
	// tool could shed its pin by leaving and coming back.
	Gone bool `json:"gone,omitzero"`
}

// text is all that a pin covers, for a person to read: everything but _meta, in a fixed order.
func (d definition) text() string {
	fields, _ := parseLenient(d.JSON)
	except := []string{"name", "_meta"}
	var text strings.Builder
	if kind(fields.find("description").value) == '"' {
		except = append(except, "description")
		text.WriteString("description:\n  " + strings.ReplaceAll(fields.text("description"), "\n", "\n  ") + "\n")
	}
	rest := jsontext.Value(closeObject(fields.appendMembers([]byte{'{'}, except...)))
	_ = rest.Format(jsontext.ReorderRawObjects(true), jsontext.WithIndent("  "))
	if len(rest) > len("{}") {
		text.WriteString(string(rest) + "\n")
	}
	return text.String()
}

func (d definition) equal(other definition) bool {
	return bytes.Equal(d.JSON, other.JSON) || d.text() == other.text()
}

// An offer is an upstream's tools as agents are shown them. It never changes.
type offer struct {
	tools        []offered
	instructions offered
}

type offered struct {
	definition // as pinned
	// changed is what the upstream now lists instead, or nil.
	changed *definition
}

// change tells one change to a tool from another. It is empty if there is none.
func (o offered) change() string {
	if o.changed == nil {
		return ""
	}
	return mark(o.changed.text())
}

func (o *offer) add(tool offered) {
	if tool.Name == instructionsName {
		o.instructions = tool
	} else {
		o.tools = append(o.tools, tool)
	}
}

func (o *offer) changed() (changed []offered) {
	if o == nil {
		return nil
	}
	for _, tool := range slices.Concat(o.tools, []offered{o.instructions}) {
		if tool.changed != nil {
			changed = append(changed, tool)
		}
	}
	return changed
}

func (o *offer) equal(other *offer) bool {
	same := func(a, b offered) bool { return bytes.Equal(a.JSON, b.JSON) && a.change() == b.change() }
	return other != nil && same(o.instructions, other.instructions) && slices.EqualFunc(o.tools, other.tools, same)
}

// offerPinned lists the tools of the upstream's last run, so that nobody waits for it to start.
func (p *provider) offerPinned() bool {
	pins, _, err := p.loadPins(p.running)
	if err != nil || pins == nil {
		return false // an error comes up again when the upstream lists its tools
	}
	next := new(offer)
	for _, pin := range pins {
		if !pin.Gone {
			next.add(offered{definition: pin})
		}
	}
	p.publish(next)
	return true
}

// offerListed pins the tools that are new, and notes those that differ from their pins.
func (p *provider) offerListed(listed []definition) error {
	var next *offer
	err := p.changePins(p.running, func(pins []definition) (kept []definition) {
		next = new(offer)
		unlisted := make(map[string]definition, len(pins))
		for _, pin := range pins {
			unlisted[pin.Name] = pin
		}
		for _, tool := range listed {
			pin, known := unlisted[tool.Name]
			delete(unlisted, tool.Name)
			if pin.Gone = false; !known || pin.equal(tool) {
				pin = tool
				next.add(offered{definition: tool})
			} else {
				next.add(offered{pin, &tool})
			}
			kept = append(kept, pin)
		}
		for _, pin := range pins {
			if _, gone := unlisted[pin.Name]; gone {
				pin.Gone = true
				kept = append(kept, pin)
			}
		}
		return kept
	})
	if err == nil {
		p.publish(next)
		p.askToAccept(next.changed())
	}
	return err
}

func (p *provider) publish(next *offer) {
	if p.upstream.IgnoreOwnInstructions {
		next.instructions = offered{}
	}
	if !next.equal(p.offer.Load()) {
		p.offer.Store(next)
		p.gateway.refresh()
	}
}

// accept moves pins to the definitions that a person was shown.
func (p *provider) accept(ctx context.Context, changes []offered) error {
	defer p.listAgain()
	return p.changePins(ctx, func(pins []definition) []definition {
		for i, pin := range pins {
			if j := slices.IndexFunc(changes, func(c offered) bool { return c.Name == pin.Name }); j >= 0 {
				pins[i].JSON = changes[j].changed.JSON
			}
		}
		return pins
	})
}

func (p *provider) loadPins(ctx context.Context) (pins []definition, stored []gateway.Item, err error) {
	item, err := p.gateway.config.Gate.Store().Item(ctx, pinsKind, p.name)
	if errors.Is(err, gateway.ErrNotFound) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(item.Value, &pins); err != nil {
		return nil, nil, fmt.Errorf("the stored pins cannot be read: %w", err)
	}
	return pins, []gateway.Item{item}, nil
}

// changePins starts over if another gate on the store got there first.
func (p *provider) changePins(ctx context.Context, change func([]definition) []definition) error {
	for {
		pins, stored, err := p.loadPins(ctx)
		if err != nil {
			return err
		}
		value, err := json.Marshal(change(pins), jsontext.PreserveRawStrings(true))
		if err != nil || stored != nil && bytes.Equal(value, stored[0].Value) {
			return err
		}
		next := []gateway.Item{{Kind: pinsKind, Key: p.name, Value: value}}
		commit := gateway.Change{Remove: stored, Put: next}
		if stored == nil {
			commit = gateway.Change{Add: next}
		}
		if _, err := p.gateway.config.Gate.Store().Commit(ctx, commit); !errors.Is(err, gateway.ErrConflict) {
			return err
		}
	}
}
