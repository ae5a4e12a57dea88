package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/macos"
	"github.com/airlock/airlock/gateway/channel/openclaw"
	"github.com/airlock/airlock/gateway/channel/slack"
	"github.com/airlock/airlock/gateway/channel/stdio"
	"github.com/airlock/airlock/gateway/channel/telegram"
	"github.com/airlock/airlock/gateway/channel/tui"
	"github.com/airlock/airlock/gateway/channel/webhook"
	"github.com/airlock/airlock/mobileapi/push"
)

// channelTypes has the keys of each type of channel. See [channel.Settings].
func channelTypes() map[string]channel.Settings {
	return map[string]channel.Settings{
		"ios":       &push.APNsSettings{},
		"webpush":   &push.WebSettings{},
		"dashboard": &dashboard{},
		"macos":     &macos.Settings{},
		"openclaw":  &openclaw.Settings{},
		"slack":     &slack.Settings{},
		"stdio":     &stdio.Settings{},
		"telegram":  &telegram.Settings{},
		"tui":       &tui.Settings{},
		"webhook":   &webhook.Settings{},
	}
}

// A Channel is an enabled entry of approvals.provider, other than the dashboard.
type Channel struct {
	Type     string
	Delay    time.Duration
	Settings channel.Settings
}

type dashboard struct {
	Address address `yaml:",inline"`
}

func (*dashboard) Check() error { return nil }

type channelEntries []channelEntry

// OneOrMany lets a single channel stand in place of the list.
func (channelEntries) OneOrMany() {}

type channelEntry struct {
	commonKeys
	settings channel.Settings
}

type commonKeys struct {
	Type    channelType `yaml:"type"`
	Enabled *bool       `yaml:"enabled"`
	DelayMs int64       `yaml:"delay_ms"`
}

type channelType string

func (t *channelType) UnmarshalText(text []byte) error {
	if *t = channelType(text); channelTypes()[string(text)] == nil {
		return fmt.Errorf("the channel type %q is not supported: use one of %s", text, channelTypeNames())
	}
	return nil
}

func channelTypeNames() string { return strings.Join(slices.Sorted(maps.Keys(channelTypes())), ", ") }

// channel checks an entry against the keys of its own type.
func (c *conformer) channel(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return mistakeAt(node, `a channel is a block that starts with its type, as in "type: dashboard"`)
	}
	if _, value := member(node, "type"); value != nil {
		if err := c.check(value, reflect.TypeFor[channelType](), "type"); err != nil {
			return err
		}
	}
	var head struct{ Type channelType }
	if err := node.Decode(&head); err != nil {
		return syntaxMistake(err, nil)
	} else if head.Type == "" {
		return mistakeAt(node, `this channel has no type: add "type:" and one of %s`, channelTypeNames())
	}
	keys := reflect.StructOf([]reflect.StructField{
		{Name: "Common", Tag: `yaml:",inline"`, Type: reflect.TypeFor[commonKeys]()},
		{Name: "Own", Tag: `yaml:",inline"`, Type: reflect.TypeOf(channelTypes()[string(head.Type)]).Elem()},
	})
	return c.mapping(node, keys, "the "+string(head.Type)+" channel")
}

func (e *channelEntry) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode(&e.commonKeys); err != nil {
		return err
	}
	e.settings = channelTypes()[string(e.Type)]
	return node.Decode(e.settings)
}

func channelPath(index int, keys ...string) []string {
	return append(at("approvals", "provider", strconv.Itoa(index)), keys...)
}

func (f *file) channels(c *Config) (err error) {
	if c.BatchWindow, err = holdBack(c, f.Approvals.BatchWindowMs, 0, at("approvals", "batch_window_ms")); err != nil {
		return err
	}
	for i, entry := range f.Approvals.Provider {
		if _, isDashboard := entry.settings.(*dashboard); isDashboard && entry.DelayMs != 0 {
			return wrong(channelPath(i, "delay_ms"), "the dashboard always shows a request at once: remove delay_ms")
		} else if isDashboard || !on(entry.Enabled) {
			continue
		}
		next := Channel{Type: string(entry.Type), Settings: entry.settings}
		if next.Delay, err = holdBack(c, entry.DelayMs, c.BatchWindow, channelPath(i, "delay_ms")); err != nil {
			return err
		}
		if err := checkSettings(next); err != nil {
			mistake, _ := errors.AsType[*channel.SettingError](err)
			if mistake == nil {
				return wrong(channelPath(i), "%v", err)
			}
			return wrong(channelPath(i, mistake.Key), "%v", err)
		}
		for _, other := range c.Channels {
			if why := clash(next, other); why != "" {
				return wrong(channelPath(i), "%s: remove one of the two", why)
			}
		}
		c.Channels = append(c.Channels, next)
	}
	return nil
}

// holdBack reads a time for which a message is held back, on top of another.
func holdBack(c *Config, ms int64, other time.Duration, path []string) (time.Duration, error) {
	key, wait := path[len(path)-1], time.Duration(ms)*time.Millisecond
	switch {
	case ms < 0 || ms > maxTimeout.Milliseconds():
		return 0, wrong(path, "%s must be between 0 and a year: use 10000 for ten seconds", key)
	case c.Timeout > 0 && wait+other >= c.Timeout:
		return 0, wrong(path, "a request would time out before its message went: lower %s, or raise timeout_ms", key)
	}
	return wait, nil
}

func checkSettings(c Channel) error {
	for field, value := range reflect.ValueOf(c.Settings).Elem().Fields() {
		if need := field.Tag.Get("need"); need != "" && value.IsZero() {
			key := field.Tag.Get("yaml")
			return channel.Wrong(key, "the %s channel has no %s: add it, with %s", c.Type, key, need)
		}
	}
	return c.Settings.Check()
}

// clash says why two channels cannot both run, if they cannot.
func clash(a, b Channel) string {
	first, _ := a.Settings.(channel.Exclusive)
	second, _ := b.Settings.(channel.Exclusive)
	if first != nil && second != nil {
		what, key := first.Needs()
		if otherWhat, otherKey := second.Needs(); what != "" && what == otherWhat && key == otherKey {
			return "an earlier channel already uses " + what
		}
	}
	if reflect.DeepEqual(a.Settings, b.Settings) {
		return "this repeats an earlier " + a.Type + " channel"
	}
	return ""
}

// dashboard returns the dashboard's address, or "" if it is off, and where the file sets its port.
func (f *file) dashboard() (listen string, path []string, err error) {
	listen = address{}.orDefault(4112)
	for i, entry := range f.Approvals.Provider {
		settings, isDashboard := entry.settings.(*dashboard)
		switch {
		case !isDashboard:
			continue
		case path != nil:
			return "", nil, wrong(channelPath(i), "there is already a dashboard: remove one of the two")
		case on(entry.Enabled):
			listen = settings.Address.orDefault(4112)
		default:
			listen = ""
		}
		path = channelPath(i, "port")
	}
	if path == nil {
		path = at("server", "port")
	}
	return listen, path, nil
}
