package connect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
)

const (
	// DefaultDeadline is the longest that a hook waits for a person.
	DefaultDeadline = time.Hour
	maxDeadline     = 23 * time.Hour
)

func isDeadline(d time.Duration) bool { return d >= time.Second && d <= maxDeadline }

// KeptDeadline is the deadline with which to install i again: its own, if that is valid.
func (i Invocation) KeptDeadline() time.Duration {
	if isDeadline(i.Deadline) {
		return i.Deadline
	}
	return DefaultDeadline
}

// Options say how a client is to reach its gate.
type Options struct {
	Home home.Home
	// Program is the path of `airlock`. Empty means [Program].
	Program string
	// Agent is the client's name in the config. Empty means its ID.
	Agent string
	// URL and Token are for a remote gate.
	URL, Token string
	// Deadline is zero for [DefaultDeadline].
	Deadline time.Duration
}

// A Change is what was done to a settings file.
type Change struct {
	Path string
	// Diff is empty if nothing changed. Secrets in the lines around a change are masked.
	Diff string
	// Backup is empty if nothing changed or there was no file.
	Backup string
	// Notes are what is left for the person to do or know.
	Notes []string
}

// Connect installs the hook, or brings it up to date.
func (c Client) Connect(o Options) (Change, error) {
	i, err := o.invocation(c)
	if err != nil {
		return Change{}, err
	}
	before, err := c.read()
	if err != nil {
		return Change{}, err
	}
	after, err := c.with(before, i)
	if err != nil {
		return Change{}, c.unusable(err)
	}
	if o.URL != "" {
		if err := storeToken(o.Home, c.ID, credential{URL: o.URL, Token: o.Token}); err != nil {
			return Change{}, err
		}
	}
	change, err := c.change(before, after)
	if err != nil {
		return change, err
	}
	for _, problem := range c.Problems() {
		change.Notes = append(change.Notes, problem.String())
	}
	if c.note != "" {
		change.Notes = append(change.Notes, c.note)
	}
	if change.Diff != "" {
		change.Notes = append(change.Notes, "Restart any "+c.Name+" session that is open.")
	}
	return change, nil
}

func (o Options) invocation(c Client) (i Invocation, err error) {
	i = Invocation{Program: o.Program, Client: c.ID, Agent: o.Agent, Home: o.Home.Dir, URL: o.URL, Deadline: cmp.Or(o.Deadline, DefaultDeadline)}
	if i.Program == "" {
		if i.Program, err = Program(); err != nil {
			return i, err
		}
	}
	if words := i.Program + i.Agent + i.Home; strings.ContainsFunc(words, unicode.IsControl) || !utf8.ValidString(words) {
		return i, errors.New("the agent's name, AIRLOCK_HOME and the path of airlock must be plain text")
	}
	switch {
	case !isDeadline(i.Deadline):
		return i, fmt.Errorf("the deadline must be from 1s to %s", short(maxDeadline))
	case o.URL == "":
		return i, nil
	}
	if err := checkURL(o.URL); err != nil {
		return i, err
	}
	if o.Token == "" || strings.ContainsFunc(o.Token, unicode.IsSpace) {
		return i, fmt.Errorf("a remote gate needs the agent's token, as printed there by `airlock token create --agent %s`", cmp.Or(o.Agent, c.ID))
	}
	return i, nil
}

// Disconnect removes the hook and its token.
func (c Client) Disconnect(h home.Home) (Change, error) {
	before, err := c.read()
	if err != nil {
		return Change{}, err
	}
	after, hooks, err := c.without(before)
	if err != nil {
		return Change{}, c.unusable(err)
	}
	if len(hooks) == 0 {
		return Change{Path: c.path()}, nil
	}
	change, err := c.change(before, c.original(after, hooks[0].Invocation))
	if err != nil {
		return change, err
	}
	if hooks[0].Home != "" {
		h.Dir = hooks[0].Home
	}
	if err := os.Remove(credentialPath(h, c.ID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, err
	}
	return change, nil
}

// original returns the file exactly as it was before the hook went in, if nothing
// else has changed since: nil if there was none. Otherwise it returns stripped.
func (c Client) original(stripped []byte, i Invocation) []byte {
	candidates := c.backups()
	if follow(c.path()) == c.path() {
		candidates = append(candidates, nil)
	}
	for _, candidate := range candidates {
		if _, hooks, err := c.without(candidate); err != nil || len(hooks) > 0 {
			continue
		}
		connected, _ := c.with(candidate, i)
		if again, _, _ := c.without(connected); connected != nil && bytes.Equal(again, stripped) {
			return candidate
		}
	}
	return stripped
}

func (c Client) with(settings []byte, i Invocation) ([]byte, error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	if err := c.add(doc, i); err != nil {
		return nil, err
	}
	return doc.bytes(), nil
}

func (c Client) without(settings []byte) (stripped []byte, removed []installed, err error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, nil, err
	}
	removed = c.hooksIn(doc)
	c.removeIf(doc, func(installed) bool { return true })
	return doc.bytes(), removed, nil
}

func (c Client) change(before, after []byte) (change Change, err error) {
	change.Path = c.path()
	if bytes.Equal(before, after) {
		return change, nil
	}
	if change.Backup, err = c.write(before, after); err != nil {
		return change, err
	}
	diff := udiff.Unified(change.Path, change.Path, string(before), string(after))
	change.Diff = gateway.RedactText(strings.NewReplacer("\r\n", "\n", bom, "").Replace(diff))
	return change, nil
}
