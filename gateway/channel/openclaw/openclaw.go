// Package openclaw raises each request as one of OpenClaw's own approvals, and
// takes the decision from that. It never reads the chat, so no text that a model
// wrote can decide.
package openclaw

import (
	"cmp"

	"github.com/airlock/airlock/gateway/channel"
)

// Settings are the channel's keys.
type Settings struct {
	GatewayURL string `yaml:"gateway_url"`
	Token      string `yaml:"token" need:"gateway.auth.token from OpenClaw's config"`
	SessionKey string `yaml:"session_key"`
}

func (s *Settings) address() string { return cmp.Or(s.GatewayURL, "ws://localhost:18789") }

// Check implements [channel.Settings].
func (s *Settings) Check() error { return channel.CheckURL("gateway_url", s.GatewayURL, "ws", "wss") }

// Open implements [channel.Opener].
func (s *Settings) Open(desk *channel.Desk) channel.Channel {
	return &claw{Settings: s, Board: channel.NewBoard(), desk: desk}
}

type claw struct {
	*Settings
	*channel.Board
	desk *channel.Desk
}

func (c *claw) Traits() channel.Traits {
	return channel.Traits{Destination: c.address() + " " + c.SessionKey, Forgetful: true, Room: maxDetail, Batch: 100, Secrets: []string{c.Token}}
}
