package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

// A gate is a running `airlock serve` with a home of its own.
type gate struct {
	*exec.Cmd
	agentURL   string // the root of the agents' listener
	agentToken string
	started    time.Time
	approver   *mobileapi.Client
}

// startGate serves config, to which it adds the server and approvals blocks. ${AGENT_TOKEN} in
// it is the gate's agentToken. Other airlock commands reach it with its Env.
func (b *bench) startGate(ctx context.Context, config string, channels ...string) (*gate, error) {
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(2)
	if err != nil {
		return nil, err
	}
	g := &gate{
		agentURL: "http://127.0.0.1:" + ports[0], agentToken: rand.Text() + rand.Text(),
		approver: &mobileapi.Client{URL: "http://127.0.0.1:" + ports[1], Token: rand.Text() + rand.Text()},
	}
	config += fmt.Sprintf("\nserver: {port: %s, management_api: {port: %s, api_secret: %s}}\n", ports[0], ports[1], g.approver.Token) +
		"approvals: {provider: [{type: dashboard, port: 0}, " + strings.Join(channels, ", ") + "]}\n"
	if err := os.WriteFile(filepath.Join(home, "airlock.yaml"), []byte(strings.ReplaceAll(config, "${AGENT_TOKEN}", g.agentToken)), 0o600); err != nil {
		return nil, err
	}
	var output strings.Builder
	g.Cmd = exec.CommandContext(ctx, b.airlock, "serve")
	g.Env = append(os.Environ(), "AIRLOCK_HOME="+home, "AIRLOCK_URL=", "AIRLOCK_TOKEN=")
	g.Stdout, g.Stderr = &output, &output
	g.started = time.Now()
	if err := g.Start(); err != nil {
		return nil, err
	}
	if err := await(func() error { _, err := g.approver.Health(ctx); return err }); err != nil {
		g.stop()
		return nil, fmt.Errorf("the gate did not start: %w\n%s", err, &output)
	}
	return g, nil
}

func (g *gate) stop() { stop(g.Cmd) }

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(os.Interrupt)
	defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
}

// await tries until there is no error, for up to ten seconds.
func await(try func() error) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func freePorts(n int) ([]string, error) {
	ports := make([]string, n)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		_, ports[i], _ = net.SplitHostPort(listener.Addr().String())
	}
	return ports, nil
}
