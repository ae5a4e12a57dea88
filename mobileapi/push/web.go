package push

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

const (
	// Push services want to know who sends. This names the program, and not its user.
	defaultContact = "https://github.com/airlock/airlock"
	longestLife    = 24 * time.Hour
)

// WebSettings are the keys of the webpush channel.
type WebSettings struct {
	// Preview false sends nothing of the call.
	Preview *bool `yaml:"preview"`
	// Contact is a mailto: or https address at which a push service can reach the sender.
	Contact string `yaml:"contact"`
}

// Check implements [channel.Settings].
func (s *WebSettings) Check() error {
	if address, ok := strings.CutPrefix(s.Contact, "mailto:"); ok && strings.Contains(address, "@") || channel.CheckURL("contact", s.Contact, "https") == nil {
		return nil
	}
	return channel.Wrong("contact", "contact must be an address that starts with mailto: or https://")
}

// Needs keeps a second such channel from pushing everything twice.
func (*WebSettings) Needs() (what, key string) { return "Web Push", "" }

// webMessage is what the service worker gets.
type webMessage struct {
	alert
	// Request is the one to open on a tap. Without one, the tap opens the queue.
	Request string `json:"request,omitzero"`
	Tag     string `json:"tag"`
	Badge   int    `json:"badge,omitzero"`
}

type web struct {
	audience
	settings *WebSettings
	client   *signedClient
}

// Open returns the channel.
func (s *WebSettings) Open(desk *channel.Desk, options Options) Channel {
	if options.Transport == nil {
		options.Transport = publicTransport()
	}
	return &web{
		audience: audience{Options: options, desk: desk, reaches: func(to token.Push) bool { return to.Endpoint != "" }},
		settings: s,
		client:   &signedClient{client: options.httpClient(), signatures: map[string]signature{}},
	}
}

func (w *web) Traits() channel.Traits {
	return traits("", func(prompts []channel.Prompt) int {
		if len(prompts) > mobileapi.MaxBatch || !on(w.settings.Preview) {
			return len(prompts)
		}
		return 1
	})
}

func (w *web) Send(ctx context.Context, m *channel.Message) error {
	first, last := m.Prompts[0], m.Prompts[len(m.Prompts)-1]
	message := webMessage{alert: summaryOf(m.Prompts, on(w.settings.Preview)), Request: first.ID, Tag: first.ID, Badge: m.Pending}
	if len(m.Prompts) == 1 && on(w.settings.Preview) {
		c := cardOf(first)
		message.alert = alert{Title: c.title(), Body: c.body()}
	}
	life := longestLife
	if !last.ExpiresAt.IsZero() {
		life = min(time.Until(last.ExpiresAt), life)
	}
	return w.deliver(ctx, m, "send", w.sender(message, life))
}

// Update sends nothing: iOS ends a subscription whose pushes show no notification.
// The app clears those that are stale when it is open.
func (*web) Update(context.Context, *channel.Message) error { return channel.ErrNoUpdate }

func (w *web) Announce(ctx context.Context, activity mobileapi.Activity) error {
	return w.once(ctx, w.sender(webMessage{alert: alertOf(activity, on(w.settings.Preview)), Tag: activity.ID}, time.Hour))
}

func (w *web) Test(ctx context.Context, deviceID string) []mobileapi.Part {
	return w.test(ctx, deviceID, w.sender(webMessage{alert: alertOf(testActivity(), true), Tag: "test"}, time.Minute))
}

func (w *web) sender(message webMessage, life time.Duration) sender {
	body, unfit := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	return func(ctx context.Context, to token.Push) error {
		keys, err := loadKeys(ctx, w.desk.Gate().Store())
		if err = errors.Join(unfit, err); err != nil {
			return err
		}
		subscription := &webpush.Subscription{Endpoint: to.Endpoint, Keys: webpush.Keys{P256dh: to.P256dh, Auth: to.Auth}}
		// The library pads the message in place.
		response, err := webpush.SendNotificationWithContext(ctx, slices.Clone(body), subscription, &webpush.Options{
			HTTPClient: w.client,
			Subscriber: strings.TrimPrefix(cmp.Or(w.settings.Contact, defaultContact), "mailto:"), // it puts that back
			TTL:        max(int(life.Seconds()), 1),
			Urgency:    webpush.UrgencyHigh,

			VAPIDPublicKey: keys.Public, VAPIDPrivateKey: keys.Private,
		})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, 4096)) // lets the connection be used again
		return webRefusal(response)
	}
}

// webRefusal repeats nothing of the answer but its status, since a client chose who gives it.
func webRefusal(response *http.Response) error {
	r := &refusal{why: "the push service answered " + strconv.Itoa(response.StatusCode)}
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		r.gone, r.why = true, r.why+"; turn notifications on again in its app"
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		r.again, r.after = true, channel.PauseAsked(response)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		r.why += "; check this machine's clock, and turn notifications off and on in its app"
	}
	return r
}
