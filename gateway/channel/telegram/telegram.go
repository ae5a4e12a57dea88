// Package telegram asks in a Telegram chat, through a bot.
package telegram

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/channel"
)

// Settings are the channel's keys.
type Settings struct {
	BotToken string `yaml:"bot_token" need:"the token that @BotFather gave you"`
	// ChatID is a user's id for a private chat, and negative for a group.
	ChatID       int64   `yaml:"chat_id" need:"your numeric user id, or a group's"`
	AllowedUsers []int64 `yaml:"allowed_users"`
	// APIURL is a self-hosted Bot API server.
	APIURL string `yaml:"api_url"`
}

func (s *Settings) isGroup() bool { return s.ChatID < 0 }

// Check implements [channel.Settings].
func (s *Settings) Check() error {
	switch {
	case !regexp.MustCompile(`^[\w:-]+$`).MatchString(s.BotToken):
		return channel.Wrong("bot_token", "bot_token must be the token alone, as in 123456:ABC-def, with no spaces")
	case s.isGroup() && len(s.AllowedUsers) == 0:
		return channel.Wrong("chat_id", "this chat is a group, and not everyone in it should decide: add allowed_users, with the numeric ids of those who may")
	}
	return channel.CheckURL("api_url", s.APIURL, "https", "http")
}

// Needs implements [channel.Exclusive]: Telegram lets only one client poll a bot.
func (s *Settings) Needs() (what, key string) { return "this bot", s.BotToken }

// Open implements [channel.Opener].
func (s *Settings) Open(desk *channel.Desk) channel.Channel {
	root := strings.TrimSuffix(cmp.Or(s.APIURL, "https://api.telegram.org"), "/")
	return &bot{Settings: s, desk: desk, methods: root + "/bot" + s.BotToken + "/"}
}

type bot struct {
	*Settings
	desk    *channel.Desk
	methods string
}

func (b *bot) Traits() channel.Traits {
	id, secret, _ := strings.Cut(b.BotToken, ":")
	traits := channel.Traits{
		Destination: fmt.Sprint(id, " ", b.ChatID),
		Room:        maxFile,
		Replies:     channel.Replies{Typed: true},
		Batch:       500,
		Fit:         fit,
		Interval:    time.Second,
		Secrets:     []string{b.BotToken, secret},
	}
	if b.isGroup() {
		// In a group a bot hears only commands, and may send 20 messages a minute.
		traits.Replies.Prefix, traits.Interval = "/", 3*time.Second
	}
	return traits
}
