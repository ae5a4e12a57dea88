package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
	"github.com/airlock/airlock/mobileapi/tailnet/tailnettest"
)

const (
	phones     = 100
	phoneCalls = 100
)

// phoneTimes are what the copy of this program in the network namespace measures.
type phoneTimes struct{ Push, Tailnet, Loopback []time.Duration }

func benchPhone(ctx context.Context, b *bench) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var output, log bytes.Buffer
	isolated := exec.CommandContext(ctx, self, b.dir, b.airlock)
	isolated.Stdout, isolated.Stderr = &output, &log
	if err := tailnettest.RunIsolated(isolated); errors.Is(err, tailnettest.ErrCannotIsolate) {
		return fmt.Errorf("%w: %w", errSkipped, err)
	} else if err != nil {
		return fmt.Errorf("%w\n%s", err, &log)
	}
	var times phoneTimes
	if err := json.Unmarshal(output.Bytes(), &times); err != nil {
		return err
	}
	b.time(fmt.Sprintf("Held call to APNs for %d devices: p50", phones), percentile(times.Push, 50), 100*time.Millisecond)
	b.time(fmt.Sprintf("Held call to APNs for %d devices: p95", phones), percentile(times.Push, 95), 0)
	b.time("Tailnet decision to the call's result: p50", percentile(times.Tailnet, 50), 20*time.Millisecond)
	b.time("Tailnet decision to the call's result: p95", percentile(times.Tailnet, 95), 0)
	b.compare("Tailnet decision: p50", "ms", percentile(times.Tailnet, 50).Seconds()*1e3, percentile(times.Loopback, 50).Seconds()*1e3, "on loopback")
	return nil
}

// measurePhone runs in the namespace, and prints its times.
func measurePhone(b *bench) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	var times phoneTimes
	if times.Push, err = b.timePushes(ctx); err != nil {
		return err
	}
	if times.Tailnet, times.Loopback, err = b.timeTailnet(ctx); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(times)
}

func (b *bench) timePushes(ctx context.Context) (times []time.Duration, err error) {
	apple, key := pushtest.Apple()
	defer apple.Close()
	keyPath, roots := filepath.Join(b.dir, "apple.p8"), filepath.Join(b.dir, "apple.crt")
	if err := errors.Join(os.WriteFile(keyPath, key, 0o600), os.WriteFile(roots, apple.CertificatePEM(), 0o600), os.Setenv("SSL_CERT_FILE", roots)); err != nil {
		return nil, err
	}
	gate, err := b.startHoldingGate(ctx, "", fmt.Sprintf("{type: ios, team_id: %s, key_id: %s, bundle_id: %s, key_path: %q, api_url: %q}",
		pushtest.TeamID, pushtest.KeyID, pushtest.BundleID, keyPath, apple.URL))
	if err != nil {
		return nil, err
	}
	defer gate.stop()
	for i := range phones {
		if _, err := gate.approver.Register(ctx, fmt.Sprint("phone ", i), fmt.Sprintf("%064x", i)); err != nil {
			return nil, err
		}
	}
	// everyPhone returns the last of the pushes that have some text.
	everyPhone := func(text string) (last pushtest.Push) {
		for reached := 0; reached < phones && ctx.Err() == nil; {
			select {
			case push := <-apple.Accepted:
				if bytes.Contains(push.Body, []byte(text)) {
					last, reached = push, reached+1
				}
			case <-ctx.Done():
			}
		}
		return last
	}
	for range 1 + phoneCalls {
		answered, called := make(chan error, 1), time.Now()
		go func() { answered <- gate.callWrite(ctx) }()
		last := everyPhone("airlock-approvals")
		if _, err := gate.approver.Decide(ctx, last.Header.Get("apns-collapse-id"), mobileapi.Decision{Decision: "approved"}); err != nil {
			return nil, err
		}
		if err := <-answered; err != nil {
			return nil, err
		}
		everyPhone("approval_resolved")
		times = append(times, last.At.Sub(called))
	}
	return times[1:], nil // the first call waited for the upstream to start
}

func (b *bench) timeTailnet(ctx context.Context) (tailnet, loopback []time.Duration, err error) {
	network, err := tailnettest.Start(b.dir)
	if err != nil {
		return nil, nil, err
	}
	defer network.Close()
	network.Control.AllNodesSameUser = true
	cert := filepath.Join(b.dir, "gate")
	if err := tailnettest.Certificate().Save(cert); err != nil {
		return nil, nil, err
	}
	gate, err := b.startHoldingGate(ctx, fmt.Sprintf("tailnet: {control_url: %q, cert_file: %q, key_file: %q}", network.Control.BaseURL(), cert+".crt", cert+".key"))
	if err != nil {
		return nil, nil, err
	}
	defer gate.stop()
	node, err := network.Join(ctx, "phone")
	if err != nil {
		return nil, nil, err
	}
	phone, err := gate.pair(ctx, node)
	if err != nil {
		return nil, nil, err
	}
	if _, tailnet, err = gate.timeHeld(ctx, phone, phoneCalls); err == nil {
		_, loopback, err = gate.timeHeld(ctx, gate.approver, phoneCalls)
	}
	return tailnet, loopback, err
}

func (g *gate) pair(ctx context.Context, node *http.Client) (*mobileapi.Client, error) {
	phone := &mobileapi.Client{URL: "https://" + tailnettest.GateName, HTTP: node}
	return phone, await(func() error {
		link, err := g.approver.Pair(ctx)
		if err != nil {
			return err
		}
		session, err := phone.SignIn(ctx, link.Code, "phone")
		phone.Token = session.Token
		return err
	})
}
