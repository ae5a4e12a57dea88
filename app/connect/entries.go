package connect

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// timeoutMargin is how much longer the client waits than the hook does.
const timeoutMargin = time.Minute

// An installed hook is one of Airlock's entries in a settings file. Its pointers
// last until the document changes.
type installed struct {
	Invocation
	invalid error // from its command line

	event string
	// entry is in list, or in a group that is. A flat entry is its own group.
	list, group, entry *hujson.Value
	// groupAt and entryAt are their indexes.
	groupAt, entryAt int
}

func (c Client) hooksIn(doc *document) (found []installed) {
	events := membersOf(member(&doc.root, "hooks"))
	for e := range events {
		list := &events[e].Value
		groups := elementsOf(list)
		for g := range groups {
			entries := groups[g : g+1]
			if c.nested {
				entries = elementsOf(member(&groups[g], "hooks"))
			}
			for n := range entries {
				if invocation, ours, err := parseLine(textOf(member(&entries[n], "command"))); ours {
					found = append(found, installed{invocation, err, textOf(&events[e].Name), list, &groups[g], &entries[n], g, n})
				}
			}
		}
	}
	return found
}

// group returns the JSON that installs the hook for one event.
func (c Client) group(i Invocation, event string) string {
	line, switches := i.line(c, runtime.GOOS), ""
	// When the helper fails, the client's own prompt should stand.
	if event == c.gateEvent {
		if c.guarded && runtime.GOOS != "windows" {
			line += guard
		}
		if c.failClosed != nil {
			switches = fmt.Sprintf(",%q:%s", c.failClosed.key, c.failClosed.json)
		}
	}
	command, _ := jsontext.AppendQuote(nil, line)
	entry := fmt.Sprintf(`{"type":"command","command":%s,%q:%d%s}`, command, c.timeoutKey, (i.Deadline+timeoutMargin)/c.timeoutUnit, switches)
	if c.nested {
		return `{"matcher":"*","hooks":[` + entry + `]}`
	}
	return entry
}

// add leaves doc with one hook for each of the client's events. A hook that is
// there already keeps its place, by which Codex knows which hooks are trusted.
func (c Client) add(doc *document, i Invocation) error {
	if !c.nested {
		doc.ensure(&doc.root, 0, "version", "1")
	}
	hooks := doc.ensure(&doc.root, 0, "hooks", "{}")
	if hooks.Value.Kind() != '{' {
		return fmt.Errorf(`its "hooks" is not an object`)
	}
	for _, event := range c.events() {
		list := doc.ensure(hooks, 1, event, "[]")
		if list.Value.Kind() != '[' {
			return fmt.Errorf(`its "hooks.%s" is not a list`, event)
		}
		all, wanted := c.hooksIn(doc), doc.value(c.group(i, event), 3)
		at := slices.IndexFunc(all, func(h installed) bool {
			alone := !c.nested || len(elementsOf(member(h.group, "hooks"))) == 1
			commented, _ := extensions(&hujson.Value{Value: h.group.Value})
			return h.event == event && alone && (!commented || canonical(*h.group) == canonical(wanted))
		})
		kept := len(elementsOf(list))
		if at < 0 {
			doc.push(list, 2, c.group(i, event))
		} else if kept = all[at].groupAt; canonical(*all[at].group) != canonical(wanted) {
			all[at].group.Value = wanted.Value
		}
		c.removeIf(doc, func(h installed) bool { return h.event == event && h.groupAt != kept })
	}
	return nil
}

// removeIf removes hooks, and whatever held nothing else.
func (c Client) removeIf(doc *document, unwanted func(installed) bool) {
	// From the end, so that the pointers to earlier ones hold.
	for _, h := range slices.Backward(c.hooksIn(doc)) {
		if !unwanted(h) {
			continue
		}
		if entries := member(h.group, "hooks"); c.nested {
			if doc.remove(entries, h.entry); !isEmpty(entries) {
				continue
			}
		}
		hooks := member(&doc.root, "hooks")
		if doc.remove(h.list, h.group); isEmpty(h.list) {
			doc.remove(hooks, h.list)
		}
		if c.nested && isEmpty(hooks) { // flat files require the key
			doc.remove(&doc.root, hooks)
		}
	}
}
