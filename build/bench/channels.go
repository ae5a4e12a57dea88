package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/slack"
	"github.com/airlock/airlock/gateway/channel/telegram"
	"github.com/airlock/airlock/gateway/channel/webhook"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

const (
	deliveryRounds = 5
	roundCalls     = 100
	burstCalls     = 1000
)

// withChannels runs measure on a gate with a database and channels of its own.
func (b *bench) withChannels(ctx context.Context, channels []channel.Opener, measure func(*gateway.Gate) error) error {
	dir, err := os.MkdirTemp(b.dir, "channels")
	if err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, filepath.Join(dir, "airlock.db"))
	if err != nil {
		return err
	}
	defer store.Close()
	gate, err := gateway.New(ctx, gateway.Config{Store: store})
	if err != nil {
		return err
	}
	defer gate.Close()
	runner := channel.NewRunner(channel.Config{Gate: gate})
	defer runner.Close()
	var specs []channel.Spec
	for _, settings := range channels {
		specs = append(specs, channel.Spec{Type: fmt.Sprintf("%T", settings), Settings: settings, Open: settings.Open})
	}
	runner.Set(specs)
	return measure(gate)
}

func proposeRow(ctx context.Context, gate *gateway.Gate, row int) error {
	_, err := gate.Propose(ctx, gateway.Call{Agent: "bench", Tool: "db/delete", Args: fmt.Appendf(nil, `{"table":"orders","row":%d}`, row)})
	return err
}

func benchChannels(ctx context.Context, b *bench) error {
	return errors.Join(benchHangingChannel(ctx, b), benchBurst(ctx, b))
}

// benchHangingChannel times a call's way to a webhook, with and without another that never answers.
func benchHangingChannel(ctx context.Context, b *bench) error {
	arrived := make(chan time.Time, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived <- time.Now() }))
	defer receiver.Close()
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is a hang-up noticed
		<-r.Context().Done()
	}))
	defer hanging.Close()

	good := &webhook.Settings{URL: receiver.URL}
	setups := [2][]channel.Opener{{good}, {&webhook.Settings{URL: hanging.URL}, good}}
	var samples [2][]float64
	for round := range 2 * deliveryRounds {
		err := b.withChannels(ctx, setups[round%2], func(gate *gateway.Gate) error {
			for row := range roundCalls {
				called := time.Now()
				if err := proposeRow(ctx, gate, row); err != nil {
					return err
				}
				select {
				case at := <-arrived:
					samples[round%2] = append(samples[round%2], at.Sub(called).Seconds()*1000)
				case <-time.After(10 * time.Second):
					return errors.New("a request did not reach the webhook")
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, p := range []int{50, 99} {
		b.compare(fmt.Sprintf("Held call to a webhook, beside a hanging one: p%d", p), "ms", percentile(samples[1], p), percentile(samples[0], p), "alone")
	}
	return nil
}

// benchBurst fails if a stand-in's rate limit is broken, or a request is lost or repeated.
func benchBurst(ctx context.Context, b *bench) error {
	private, group, workspace := channeltest.NewTelegram(1), channeltest.NewTelegram(-1), channeltest.NewSlack()
	services := map[string]*channeltest.Service{"a Telegram chat": &private.Service, "a Telegram group": &group.Service, "Slack": &workspace.Service}
	for _, service := range services {
		defer service.Close()
	}
	heading := regexp.MustCompile(`Approval needed \[\w+\]`)
	return b.withChannels(ctx, []channel.Opener{
		&telegram.Settings{BotToken: channeltest.BotToken, ChatID: 1, APIURL: private.URL},
		&telegram.Settings{BotToken: channeltest.BotToken, ChatID: -1, AllowedUsers: []int64{1}, APIURL: group.URL},
		&slack.Settings{WebhookURL: workspace.URL + channeltest.HookPath, AppToken: channeltest.AppToken, AllowedUsers: []string{"U1"}, APIURL: workspace.URL + "/api"},
	}, func(gate *gateway.Gate) error {
		began := time.Now()
		for row := range burstCalls {
			if err := proposeRow(ctx, gate, row); err != nil {
				return err
			}
		}
		for ; len(services) > 0 && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			for name, service := range services {
				all := heading.FindAllString(service.Transcript(), -1)
				shown := len(slices.Compact(slices.Sorted(slices.Values(all))))
				switch err := service.Faults(); {
				case err != nil:
					return fmt.Errorf("%s: %w", name, err)
				case shown < len(all) || time.Since(began) > gateway.DefaultTimeout:
					return fmt.Errorf("%s got %d prompts for %d of %d requests", name, len(all), shown, burstCalls)
				case shown == burstCalls:
					b.time(fmt.Sprintf("%d requests at once to %s, in %d messages", burstCalls, name, len(service.Posts())), time.Since(began), 0)
					delete(services, name)
				}
			}
		}
		return ctx.Err()
	})
}
