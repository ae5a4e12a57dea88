package mobileapi

import (
	"cmp"
	"errors"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

func (s *Server) devices(x *exchange) (any, error) {
	var list Devices
	for _, t := range s.config.Tokens.List() {
		if t.Decides() && (x.caller.Manages() || t.ID == x.caller.ID) {
			list.Devices = append(list.Devices, Device{
				ID:        t.ID,
				Name:      t.Name,
				Platform:  cmp.Or(t.Platform, "token"),
				CreatedAt: Time{t.CreatedAt},
				UpdatedAt: Time{cmp.Or(t.LastSeen, t.CreatedAt)},
				Current:   t.ID == x.caller.ID,
				Paired:    t.Paired,
				Push:      t.Push != token.Push{},
			})
		}
	}
	return list, nil
}

func (s *Server) revokeDevice(x *exchange) (any, error) {
	err := s.config.Tokens.Revoke(x.Context(), x.PathValue("id"), x.approver(""))
	if errors.Is(err, gateway.ErrNotFound) {
		err = nil // it is gone, which is what was asked for
	}
	return done, err
}

// forDevices is for the routes by which a device changes itself.
func forDevices(handle route) route {
	return func(x *exchange) (any, error) {
		if x.caller.Role != token.Device {
			return nil, unauthorized("this route needs a device's own token")
		}
		return handle(x)
	}
}

func (s *Server) signOut(x *exchange) (any, error) {
	return done, s.config.Tokens.Revoke(x.Context(), x.caller.ID, x.approver(""))
}

func (s *Server) tokensChanged(added, removed []token.Token) {
	for _, t := range removed {
		s.endStreamsOf(t)
		s.Announce(Activity{Kind: "log", Severity: "info", Title: "Access revoked", Body: "The " + t.Describe() + " no longer works."})
	}
	for _, t := range added {
		if t.Decides() {
			s.Announce(Activity{Kind: "notification", Severity: "warning", Title: "New approver",
				Body: "The " + t.Describe() + " can now approve calls. If that was not you, revoke it."})
		} else {
			s.Announce(Activity{Kind: "log", Severity: "info", AgentID: t.Name, Title: "New agent token", Body: "A " + t.Describe() + " was issued."})
		}
	}
	s.Changed("devices")
}
