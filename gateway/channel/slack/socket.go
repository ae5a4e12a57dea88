package slack

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/airlock/airlock/gateway/channel"
)

// A socket is a hook that also takes answers.
type socket struct {
	hook
	desk *channel.Desk
}

// openOnce stalls the library's request for a second connection, which could
// take an answer from Slack just as Listen closes it.
type openOnce struct{ opened atomic.Bool }

func (o *openOnce) RoundTrip(r *http.Request) (*http.Response, error) {
	if o.opened.Swap(true) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Listen serves one connection. The library would make the next with no pause,
// so that is left to the runner.
func (s socket) Listen(ctx context.Context) error {
	web := channel.HTTPClient()
	web.Timeout, web.Transport = 30*time.Second, new(openOnce)
	root := strings.TrimSuffix(cmp.Or(s.APIURL, slack.APIURL), "/") + "/"
	client := socketmode.New(slack.New("", slack.OptionAppLevelToken(s.AppToken), slack.OptionAPIURL(root), slack.OptionHTTPClient(web)))
	ctx, stop := context.WithCancel(ctx)
	var failure error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		failure = client.RunContext(ctx)
	}()
	defer func() { stop(); <-ended }()
	for {
		var event socketmode.Event
		select {
		case <-ended:
			return fmt.Errorf("could not open Socket Mode (%w): check app_token", channel.WithoutURL(failure))
		case event = <-client.Events:
		}
		switch data := event.Data.(type) {
		case *slack.ConnectingEvent:
			if data.ConnectionCount > 0 {
				return nil
			}
		case *slack.ConnectionErrorEvent:
			return channel.RetryAfter(data.Backoff, fmt.Errorf("could not open Socket Mode: %w", channel.WithoutURL(data.ErrorObj)))
		case *socketmode.ConnectedEvent:
			s.desk.Ready("")
		case slack.SlashCommand:
			answer := s.hear(ctx, data.Text, data.UserID, data.UserName)
			_ = client.AckCtx(ctx, event.Request.EnvelopeID, aside(cmp.Or(answer.Text, channel.Usage))) // Slack shows a lost one
		case slack.InteractionCallback:
			_ = client.AckCtx(ctx, event.Request.EnvelopeID, nil)
			s.click(ctx, data)
		}
	}
}

func (s socket) click(ctx context.Context, click slack.InteractionCallback) {
	for _, action := range click.ActionCallback.BlockActions {
		if answer := s.hear(ctx, action.Value, click.User.ID, click.User.Name); !answer.Redundant && answer.Text != "" {
			s.desk.Later(func(ctx context.Context) error { return aside(answer.Text).send(ctx, click.ResponseURL) })
		}
	}
}

func (s socket) hear(ctx context.Context, text, id, name string) channel.Answer {
	if !slices.Contains(s.AllowedUsers, id) {
		return channel.Stranger(id)
	}
	text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
	return s.desk.Hear(ctx, text, strings.TrimSpace(name+" ("+id+")"))
}
