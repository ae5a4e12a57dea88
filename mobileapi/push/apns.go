package push

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sideshow/apns2"
	provider "github.com/sideshow/apns2/token"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// Apple's rules. The library renews the provider token after 50 minutes by itself.
const (
	leastRenewal = 20 * time.Minute
	outageWait   = 15 * time.Minute
	throttleWait = 2 * time.Second
)

// APNsSettings are the keys of the ios channel.
type APNsSettings struct {
	TeamID   string `yaml:"team_id"   need:"the ten characters under Membership in your Apple developer account"`
	KeyID    string `yaml:"key_id"    need:"the ten characters in the name of the key's file"`
	KeyPath  string `yaml:"key_path"  need:"the path of the .p8 key from Apple"`
	BundleID string `yaml:"bundle_id" need:"the bundle identifier that you signed the app with"`
	// Production false is for a build that Xcode ran directly.
	Production        *bool  `yaml:"production"`
	InterruptionLevel string `yaml:"interruption_level"`
	// Preview false sends nothing of the call.
	Preview *bool  `yaml:"preview"`
	APIURL  string `yaml:"api_url"`

	key *ecdsa.PrivateKey
}

func on(setting *bool) bool { return setting == nil || *setting }

// Files returns the keys that name files.
func (s *APNsSettings) Files() []*string { return []*string{&s.KeyPath} }

// Check also reads the key.
func (s *APNsSettings) Check() (err error) {
	if !slices.Contains([]string{"", "passive", "active", "time-sensitive"}, s.InterruptionLevel) {
		return channel.Wrong("interruption_level", "interruption_level must be passive, active or time-sensitive")
	}
	text, err := os.ReadFile(s.KeyPath)
	if err != nil {
		return channel.Wrong("key_path", "cannot read the key in key_path: %v", errors.Unwrap(err))
	}
	if s.key, err = provider.AuthKeyFromBytes(text); err != nil || s.key.Curve != elliptic.P256() {
		return channel.Wrong("key_path", "key_path must be the AuthKey_….p8 file as Apple gave it, not a certificate")
	}
	return channel.CheckURL("api_url", s.APIURL, "https")
}

type apns struct {
	audience
	settings *APNsSettings
	client   *apns2.Client
	forced   time.Time // when a renewal last came early; guarded by the client's token
}

// Open returns the channel. The settings must have passed Check.
func (s *APNsSettings) Open(desk *channel.Desk, options Options) Channel {
	host := apns2.HostProduction
	if !on(s.Production) {
		host = apns2.HostDevelopment
	}
	if options.Transport == nil {
		transport := &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			Protocols:           new(http.Protocols),
			TLSHandshakeTimeout: defaultPatience,
			MaxConnsPerHost:     2, // or each device would dial its own
			// A connection that died while a laptop slept is found out before it swallows many pushes.
			HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: defaultPatience},
		}
		transport.Protocols.SetHTTP2(true)
		options.Transport = transport
	}
	return &apns{
		audience: audience{Options: options, desk: desk, reaches: func(to token.Push) bool { return to.APNs != "" }},
		settings: s,
		client: &apns2.Client{
			Host:       strings.TrimSuffix(cmp.Or(s.APIURL, host), "/"),
			Token:      &provider.Token{AuthKey: s.key, KeyID: s.KeyID, TeamID: s.TeamID},
			HTTPClient: options.httpClient(),
		},
	}
}

func (a *apns) Traits() channel.Traits {
	return traits(a.client.Host+" "+a.settings.BundleID, func(prompts []channel.Prompt) int {
		if len(prompts) > flood || !on(a.settings.Preview) {
			return len(prompts)
		}
		return batchable(prompts)
	})
}

// Listen only keeps the connection to Apple for as long as the channel runs.
func (a *apns) Listen(ctx context.Context) error {
	a.desk.Ready("pushes to " + a.settings.BundleID)
	<-ctx.Done()
	a.client.HTTPClient.CloseIdleConnections()
	return nil
}

// now is an apns-expiration of 0, which the library would leave out. Apple keeps
// one push for a phone that is offline, and that should be a request.
func now() time.Time { return time.Unix(0, 1) }

func (a *apns) Send(ctx context.Context, m *channel.Message) error {
	p, n := a.settings.requestPayload(m), noteOf(m)
	n.Batch = p.BatchID
	n.saveIn(m)
	headers := apns2.Notification{CollapseID: cmp.Or(p.BatchID, p.ApprovalID), Expiration: cmp.Or(m.Prompts[len(m.Prompts)-1].ExpiresAt, now())}
	return a.deliver(ctx, m, "send", a.sender(headers, p))
}

func (a *apns) Update(ctx context.Context, m *channel.Message) error {
	p := a.settings.resolvedPayload(m)
	// iOS rations background pushes, and a summary stays until its last request ends.
	if len(a.devices()) == 0 || len(m.Prompts) > mobileapi.MaxBatch && p.BatchPending != nil && *p.BatchPending > 0 {
		return channel.ErrNoUpdate
	}
	headers := apns2.Notification{CollapseID: "resolved-" + p.ApprovalID, Expiration: now(), PushType: apns2.PushTypeBackground, Priority: apns2.PriorityLow}
	return a.deliver(ctx, m, headers.CollapseID, a.sender(headers, p))
}

func (a *apns) Announce(ctx context.Context, activity mobileapi.Activity) error {
	return a.once(ctx, a.announcer(activity, on(a.settings.Preview)))
}

func (a *apns) Test(ctx context.Context, deviceID string) []mobileapi.Part {
	return a.test(ctx, deviceID, a.announcer(testActivity(), true))
}

func (a *apns) announcer(activity mobileapi.Activity, preview bool) sender {
	return a.sender(apns2.Notification{CollapseID: activity.ID, Expiration: now()}, a.settings.activityPayload(activity, preview))
}

func (a *apns) sender(headers apns2.Notification, p payload) sender {
	body, err := json.Marshal(p, jsontext.AllowInvalidUTF8(true))
	headers.Topic, headers.Priority, headers.Payload = a.settings.BundleID, cmp.Or(headers.Priority, apns2.PriorityHigh), body
	return func(ctx context.Context, to token.Push) error {
		if err != nil {
			return &refusal{why: err.Error()}
		}
		notification := headers
		notification.DeviceToken = to.APNs
		response, err := a.client.PushWithContext(ctx, &notification)
		if err == nil && response.Reason == apns2.ReasonExpiredProviderToken {
			a.renew()
			response, err = a.client.PushWithContext(ctx, &notification)
		}
		if err != nil || response.Sent() {
			return err
		}
		return appleRefusal(response)
	}
}

// renew has the next push sign a new provider token, unless one was just made this way.
func (a *apns) renew() {
	a.client.Token.Lock()
	defer a.client.Token.Unlock()
	if time.Since(a.forced) > leastRenewal {
		a.forced, a.client.Token.IssuedAt = time.Now(), 0
	}
}

func appleRefusal(response *apns2.Response) error {
	reason, _ := shorten(response.Reason, maxName)
	r := &refusal{why: fmt.Sprintf("Apple answered %d %s", response.StatusCode, reason)}
	switch status := response.StatusCode; {
	case status == http.StatusGone:
		r.gone, r.why = true, r.why+"; it gets no more pushes until its app is opened again"
	case status == http.StatusTooManyRequests:
		r.again, r.after = true, throttleWait
	case status >= http.StatusInternalServerError:
		r.again, r.after = true, outageWait
	case reason == apns2.ReasonIdleTimeout:
		r.again = true
	case reason == apns2.ReasonExpiredProviderToken:
		r.why += "; check this machine's clock"
	case reason == apns2.ReasonBadDeviceToken:
		r.why += "; a build run from Xcode needs production: false, and one from TestFlight production: true"
	case strings.Contains(reason, "Topic"):
		r.why += "; check bundle_id"
	case status == http.StatusForbidden:
		r.why += "; check team_id, key_id and key_path"
	}
	return r
}
