package server

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push"
	"github.com/airlock/airlock/mobileapi/tailnet"
)

// newAgentPushes rations agents' own notifications, lest a push service throttle the requests too.
func newAgentPushes() *rate.Limiter { return rate.NewLimiter(rate.Every(10*time.Second), 10) }

type tailnetNode struct {
	*tailnet.Node
	settings *tailnet.Settings
}

// setTailnet starts the node anew if its settings have changed, which also ends
// the streams of those who are no longer allowed.
func (s *Server) setTailnet(settings *tailnet.Settings) {
	if old := s.tailnet.Load(); old != nil {
		if reflect.DeepEqual(old.settings, settings) {
			return
		}
		s.tailnet.Store(nil)
		old.Close()
	}
	if settings == nil {
		return
	}
	approvers, agents := s.tailnetRoutes()
	s.tailnet.Store(&tailnetNode{settings: settings, Node: tailnet.Start(tailnet.Config{
		Settings:  *settings,
		Dir:       s.home.Tailnet(),
		Approvers: approvers,
		Agents:    agents,
		NewServer: func(handler http.Handler) *http.Server { return NewHTTPServer(handler, s.log) },
		OnChange:  func() { s.api.Changed("health") },
		Logger:    s.log,
	})})
}

func (s *Server) tailnetRoutes() (approvers, agents http.Handler) {
	origins := func() []string { return s.config.Load().AllowedOrigins }
	return guard(false, origins, Dashboard(s.api)), guard(false, origins, s.agentRoutes(false))
}

func (s *Server) tailnetState() *mobileapi.Tailnet {
	node := s.tailnet.Load()
	if node == nil {
		return nil
	}
	return new(node.State())
}

// phoneURL is where a phone reaches the web app, or empty.
func (s *Server) phoneURL() string {
	if state := s.tailnetState(); state != nil {
		return state.URL
	}
	return s.config.Load().ProxyURL()
}

func (s *Server) phone() mobileapi.Phone {
	phone := mobileapi.Phone{URL: s.phoneURL(), Tailnet: s.tailnetState()}
	switch {
	case phone.URL != "":
	case phone.Tailnet != nil:
		phone.Problem = phone.Tailnet.Detail
	default:
		phone.Problem = `A phone cannot reach this gate yet. Add "tailnet: {enabled: true}" to the config.`
	}
	for _, entry := range s.config.Load().Channels {
		if _, web := entry.Settings.(*push.WebSettings); web {
			var err error
			if phone.PushKey, err = push.PublicKey(s.running, s.store); err != nil {
				s.log.Warn("could not read the key for Web Push", "error", err)
			}
		}
	}
	return phone
}

func (s *Server) testPush(ctx context.Context, deviceID string) (parts []mobileapi.Part) {
	for _, service := range channel.All[push.Channel](s.channels) {
		parts = append(parts, service.Test(ctx, deviceID)...)
	}
	return parts
}

// pushAnnouncement passes on only what is worth a buzz in a pocket.
func (s *Server) pushAnnouncement(activity mobileapi.Activity) {
	worthABuzz := activity.Severity != "info"
	if activity.AgentID != "" && activity.Kind == "notification" {
		worthABuzz = s.agentPushes.Allow()
	}
	if activity.Kind == "notification" && worthABuzz {
		channel.Tell(s.channels, func(ctx context.Context, service push.Channel) error { return service.Announce(ctx, forPush(activity)) })
	}
}

// forPush keeps the details of the gate's own news at home: they may quote the
// config, or hold a link that signs in to an upstream.
func forPush(activity mobileapi.Activity) mobileapi.Activity {
	if activity.AgentID == "" {
		activity.Body = "Open Airlock for the details."
	}
	return activity
}
