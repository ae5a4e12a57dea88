// Package slack posts to a Slack incoming webhook and, with an app token, takes
// answers over Socket Mode.
package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/channel"
)

// Settings are the channel's keys.
type Settings struct {
	WebhookURL string `yaml:"webhook_url" need:"the address of the app's incoming webhook"`
	// AppToken turns on the buttons and the slash command.
	AppToken     string   `yaml:"app_token"`
	AllowedUsers []string `yaml:"allowed_users"`
	// Command is the app's slash command, as the prompts name it.
	Command string `yaml:"command"`
	// APIURL replaces https://slack.com/api.
	APIURL string `yaml:"api_url"`
}

// Check implements [channel.Settings].
func (s *Settings) Check() error {
	memberID := regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	switch {
	case s.AppToken == "" && len(s.AllowedUsers) > 0:
		return channel.Wrong("allowed_users", "nobody can answer in Slack without Socket Mode: add app_token, or remove allowed_users")
	case s.AppToken != "" && !strings.HasPrefix(s.AppToken, "xapp-"):
		return channel.Wrong("app_token", `app_token must be an app-level token, which starts with "xapp-": make one with the scope connections:write`)
	case s.AppToken != "" && len(s.AllowedUsers) == 0:
		return channel.Wrong("app_token", "not everyone in the workspace should decide: add allowed_users, with the member ids of those who may")
	case slices.ContainsFunc(s.AllowedUsers, func(id string) bool { return !memberID.MatchString(id) }):
		return channel.Wrong("allowed_users", `allowed_users takes member ids such as U024BE7LH, not names: use "Copy member ID" in the profile`)
	case s.Command != "" && !strings.HasPrefix(s.Command, "/"):
		return channel.Wrong("command", "command must start with a slash, as in /airlock")
	}
	return cmp.Or(channel.CheckURL("webhook_url", s.WebhookURL, "https", "http"), channel.CheckURL("api_url", s.APIURL, "https", "http"))
}

// Needs implements [channel.Exclusive]: Slack hands a click to any one of an app's connections.
func (s *Settings) Needs() (what, key string) {
	return "this Slack app", cmp.Or(s.AppToken, s.WebhookURL)
}

// Open implements [channel.Opener].
func (s *Settings) Open(desk *channel.Desk) channel.Channel {
	if s.AppToken == "" {
		return hook{s}
	}
	return socket{hook{s}, desk}
}

type hook struct{ *Settings }

func (h hook) Traits() channel.Traits {
	return channel.Traits{
		Destination: h.WebhookURL,
		Room:        64 << 10,
		Replies:     channel.Replies{Typed: h.AppToken != "", Prefix: cmp.Or(h.Command, "/airlock") + " "},
		Batch:       maxBlocks / 2,
		Fit:         fit,
		Interval:    time.Second,
		Secrets:     []string{h.WebhookURL, h.AppToken},
	}
}
