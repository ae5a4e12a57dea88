// Package push tells phones of requests, through Apple's APNs and through Web
// Push. Both are channels; the answers come back through the API.
package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

const (
	defaultPatience = 10 * time.Second
	// One bad device must not keep a message, and with it the channel, from the others for long.
	triesForTheRest = 3
	waitForTheRest  = time.Minute
)

// Options are what both channels need besides their settings.
type Options struct {
	Tokens *token.Keyring
	// Transport nil means the internet.
	Transport http.RoundTripper
	// Patience is how long one push may take. Zero means ten seconds.
	Patience time.Duration
}

// A Channel is either of the two.
type Channel interface {
	channel.Channel
	// Announce pushes an announcement, once.
	Announce(context.Context, mobileapi.Activity) error
	// Test sends a test push to one device, or with an empty id to all, and says how each fared.
	Test(ctx context.Context, deviceID string) []mobileapi.Part
}

// Settings are those of either channel.
type Settings interface {
	channel.Settings
	Open(*channel.Desk, Options) Channel
}

func traits(destination string, fit func([]channel.Prompt) int) channel.Traits {
	return channel.Traits{Destination: destination, Room: 4096, Batch: 1000, Fit: fit, Parallel: 16}
}

func (o Options) httpClient() *http.Client {
	client := channel.HTTPClient()
	client.Transport = o.Transport
	return client
}

// A refusal is a service's answer to one push, other than a success.
type refusal struct {
	why   string
	gone  bool          // the address is dead
	again bool          // another try may work
	after time.Duration // but not before this
}

func (r *refusal) Error() string { return r.why }

// refusalOf treats a failure of the network as worth another try, and leaves
// out the address, which is the device's secret.
func refusalOf(err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &refusal{why: "the push service did not answer in time", again: true}
	}
	return &refusal{why: channel.WithoutURL(err).Error(), again: true}
}

type sender func(context.Context, token.Push) error

// An audience is the devices that one service reaches.
type audience struct {
	Options
	desk    *channel.Desk
	reaches func(token.Push) bool
}

// devices are looked up for each try, so one that is revoked gets nothing more.
func (a *audience) devices() []token.Token {
	return slices.DeleteFunc(a.Tokens.List(), func(t token.Token) bool { return !t.Decides() || !a.reaches(t.Push) })
}

// toEach pushes to the devices at once, and forgets the addresses that are dead.
func (a *audience) toEach(ctx context.Context, devices []token.Token, send sender) []*refusal {
	refusals := make([]*refusal, len(devices))
	var sending sync.WaitGroup
	for i, device := range devices {
		sending.Go(func() {
			limited, cancel := context.WithTimeout(ctx, cmp.Or(a.Patience, defaultPatience))
			defer cancel()
			if err := send(limited, device.Push); err != nil {
				if refusals[i] = refusalOf(err); refusals[i].gone {
					_ = a.Tokens.DropPush(ctx, device) // the next push would bring the same answer
				}
			}
		})
	}
	sending.Wait()
	return refusals
}

// A note is a message's Ref.
type note struct {
	// Batch is the id under which several requests were shown.
	Batch string `json:"batch,omitzero"`
	// Step names the push that is under way, and Done the devices that need it no more.
	Step  string   `json:"step,omitzero"`
	Done  []string `json:"done,omitempty"`
	Tries int      `json:"tries,omitzero"`
	// Reached reports that some device has got it.
	Reached bool `json:"reached,omitzero"`
}

func noteOf(m *channel.Message) (n note) {
	_ = json.Unmarshal([]byte(m.Ref), &n) // a new message has none
	return n
}

func (n note) saveIn(m *channel.Message) {
	text, _ := json.Marshal(n) // it has nothing that could fail
	m.Ref = string(text)
}

// deliver makes one try at a step of a message, for the devices that still lack it.
func (a *audience) deliver(ctx context.Context, m *channel.Message, step string, send sender) error {
	n := noteOf(m)
	if n.Step != step {
		n = note{Batch: n.Batch, Step: step}
	}
	devices := slices.DeleteFunc(a.devices(), func(t token.Token) bool { return slices.Contains(n.Done, t.ID) })
	var failures []string
	var again bool
	var after time.Duration
	for i, refused := range a.toEach(ctx, devices, send) {
		if refused == nil || !refused.again {
			n.Done = append(n.Done, devices[i].ID)
		}
		if n.Reached = n.Reached || refused == nil; refused != nil {
			failures = append(failures, devices[i].Name+": "+refused.why)
			again, after = again || refused.again, max(after, refused.after)
		}
	}
	n.Tries++
	if again = again && (!n.Reached || n.Tries < triesForTheRest && after <= waitForTheRest); !again {
		n = note{Batch: n.Batch}
	}
	n.saveIn(m)
	if failures == nil {
		return nil
	}
	if more := len(failures) - 2; more > 0 {
		failures = append(failures[:2], fmt.Sprintf("and %d more", more))
	}
	err := errors.New(strings.Join(failures, "; "))
	if again {
		return channel.RetryAfter(after, err)
	}
	return channel.Permanent(err)
}

// once delivers something that is not worth a second try.
func (a *audience) once(ctx context.Context, send sender) error {
	if err := a.deliver(ctx, new(channel.Message), "once", send); err != nil {
		return channel.Permanent(errors.New(err.Error()))
	}
	return nil
}

func (a *audience) test(ctx context.Context, deviceID string, send sender) (parts []mobileapi.Part) {
	devices := slices.DeleteFunc(a.devices(), func(t token.Token) bool { return deviceID != "" && t.ID != deviceID })
	for i, refused := range a.toEach(ctx, devices, send) {
		part := mobileapi.Part{Name: devices[i].Name, State: "ok", Detail: "the push service took it"}
		if refused != nil {
			part.State, part.Detail = "down", refused.why
		}
		parts = append(parts, part)
	}
	return parts
}

func testActivity() mobileapi.Activity {
	return mobileapi.Activity{ID: "test", Kind: "notification", Severity: "info", Title: "Airlock", Body: "Pushes reach this device.", CreatedAt: mobileapi.Time{Time: time.Now()}}
}
