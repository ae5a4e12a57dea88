package openclaw

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
)

var errNoRoute = errors.New("OpenClaw has nowhere to show an approval: turn on approvals.plugin in its config, or open its Control UI")

// A session keeps OpenClaw's approvals in step with the board, for one connection.
type session struct {
	*claw
	link *conn
	// raised has the approvals that are open in OpenClaw, by Airlock's request id.
	raised map[string]approval
	// garbled has the requests whose text OpenClaw changed or would not take.
	garbled map[string]bool
}

func (c *claw) Listen(ctx context.Context) error {
	link, err := c.dial(ctx, "Airlock", "plugin-approvals") // without that it sends no decisions
	if err != nil {
		return err
	}
	defer link.close()
	s := &session{claw: c, link: link, raised: map[string]approval{}, garbled: map[string]bool{}}
	if err := s.review(ctx); err != nil {
		return err
	}
	for {
		if err := s.step(ctx); err != nil {
			return err
		}
		if len(link.events) > 0 {
			continue
		}
		c.desk.Ready("")
		// OpenClaw's ticks come often enough to renew the approvals that run out.
		select {
		case <-c.Changed():
		case f, open := <-link.frames:
			if !open {
				return link.lost
			}
			link.events = append(link.events, f)
		case <-time.After(link.silence):
			return errors.New("OpenClaw has gone silent")
		}
	}
}

func (s *session) step(ctx context.Context) error {
	s.hear(ctx)
	prompts := s.Prompts()
	if err := s.closeEnded(ctx, prompts); err != nil {
		return err
	}
	for anyRaised := true; anyRaised; {
		anyRaised = false
		for _, prompt := range s.Prompts() {
			if s.hear(ctx); time.Now().UnixMilli() < s.raised[prompt.ID].ExpiresMs || !s.isPending(ctx, prompt.ID) {
				continue
			}
			if err := s.raise(ctx, prompt); err != nil {
				return err
			}
			anyRaised = true
		}
		if anyRaised {
			if err := s.review(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// isPending asks the store, which the board lags behind.
func (s *session) isPending(ctx context.Context, requestID string) bool {
	request, err := s.desk.Gate().Store().Request(ctx, requestID)
	return err == nil && request.Status == gateway.Pending
}

func (s *session) raise(ctx context.Context, prompt channel.Prompt) error {
	var accepted struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	}
	args := s.proposal(prompt, s.garbled[prompt.ID])
	err := s.link.call(ctx, "plugin.approval.request", args, &accepted)
	if refused, _ := errors.AsType[refusal](err); refused.Code == "INVALID_REQUEST" && !s.garbled[prompt.ID] {
		s.garbled[prompt.ID] = true // masking can make a text too long
		return s.raise(ctx, prompt)
	}
	switch {
	case err != nil:
		return err
	case accepted.Status != "accepted":
		return errNoRoute
	}
	a := approval{ID: accepted.ID, ExpiresMs: time.Now().UnixMilli() + args["timeoutMs"].(int64)}
	a.Request.Decisions = args["allowedDecisions"].([]string)
	s.raised[prompt.ID] = a
	return nil
}

// review takes up the approvals that are open, such as those from before a
// restart, and withdraws any that offer Allow without showing the whole call.
func (s *session) review(ctx context.Context) error {
	var open []approval
	if err := s.link.call(ctx, "plugin.approval.list", params{}, &open); err != nil {
		return err
	}
	prompts := s.Prompts()
	for _, a := range open {
		id := a.Request.RequestID
		if a.Request.PluginID != pluginID {
			continue
		}
		if known, ok := s.raised[id]; !ok {
			s.raised[id] = a
		} else if known.ID != a.ID {
			continue
		}
		if i := channel.Index(prompts, id); i >= 0 && a.allows() && !a.shows(prompts[i]) {
			s.garbled[id] = true
			if err := s.resolve(ctx, id, deny, "withdrawn, since part of the call was hidden"); err != nil {
				return err
			}
		}
	}
	return nil
}

// hear acts on the decisions among the events that have come.
func (s *session) hear(ctx context.Context) {
	events := s.link.events
	s.link.events = nil
	for _, event := range events {
		var a approval
		if event.Event != "plugin.approval.resolved" || decode(event.Payload, &a) != nil || a.ID == "" || s.raised[a.Request.RequestID].ID != a.ID {
			continue
		}
		id := a.Request.RequestID
		delete(s.raised, id) // so if nothing is decided, it is raised again
		request, err := s.desk.Gate().Store().Request(ctx, id)
		switch {
		case err != nil || !slices.Contains([]string{allow, deny}, a.Decision):
		case a.Decision == allow && !a.shows(s.desk.Prompt(&request)):
			s.garbled[id] = true
		default:
			s.desk.Decide(ctx, channel.Reply{Code: request.Code, Approve: a.Decision == allow}, cmp.Or(a.ResolvedBy, "an OpenClaw approver"))
		}
	}
}

// closeEnded resolves the approvals of requests that ended elsewhere.
func (s *session) closeEnded(ctx context.Context, prompts []channel.Prompt) error {
	waiting := map[string]bool{}
	for _, prompt := range prompts {
		waiting[prompt.ID] = true
	}
	for id, a := range s.raised {
		if waiting[id] {
			continue
		}
		request, err := s.desk.Gate().Store().Request(ctx, id)
		switch {
		case errors.Is(err, gateway.ErrNotFound):
			request.Status = gateway.Cancelled
		case err != nil:
			return err
		case request.Status == gateway.Pending:
			continue // on its way to the board
		}
		decision := deny
		if request.Status == gateway.Approved && a.allows() {
			decision = allow
		}
		if err := s.resolve(ctx, id, decision, channel.Prompt{Request: &request}.Ending()); err != nil {
			return err
		}
	}
	maps.DeleteFunc(s.garbled, func(id string, _ bool) bool { return !waiting[id] })
	return nil
}

// resolve closes an approval. OpenClaw says no more of who did than the name of
// the connection, so each gets a connection that is named for how it ended.
func (s *session) resolve(ctx context.Context, requestID, decision, how string) error {
	link, err := s.dial(ctx, "Airlock ("+how+")")
	if err != nil {
		return err
	}
	defer link.close()
	id := s.raised[requestID].ID
	delete(s.raised, requestID)
	err = link.call(ctx, "plugin.approval.resolve", params{"id": id, "decision": decision}, &struct{}{})
	if refused, _ := errors.AsType[refusal](err); refused.Code == "INVALID_REQUEST" {
		return nil // it has ended there too
	}
	return err
}
