//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/gateway/store/redis/redistest"
	"github.com/airlock/airlock/mobileapi"
)

func TestTwoGatesShareOneRedis(t *testing.T) {
	one, redis := newWorld(t), redistest.Start(t)
	two := &world{t: t, home: home.Home{Dir: t.TempDir()}, up: one.up, project: one.project}
	config, err := os.ReadFile(one.home.Config())
	check(t, err)
	for _, w := range []*world{one, two} {
		check(t, os.WriteFile(w.home.Config(), append(config, "store: {type: redis, url: '"+redis.URL+"'}"...), 0o600))
		w.serve()
	}
	t.Cleanup(two.end)

	// A token issued beside one gate works at the other, and approves a call held on the first.
	secret, err := one.command("token", "create", "--admin", "--name", "ada").Output()
	check(t, err)
	ada := &mobileapi.Client{URL: two.gate().ManagementURL, Token: strings.TrimSpace(string(secret))}
	agent := one.http("2025-11-25")
	answer := agent.start("up_write")
	id := two.pending(1)[0].ID
	mcptest.Eventually(t, "the decision", func() bool {
		_, err := ada.Decide(t.Context(), id, mobileapi.Decision{Decision: "approved"})
		return err == nil
	})
	contains(t, <-answer, written)
	one.wroteOnce()
	log, err := two.command("audit").Output()
	check(t, err)
	contains(t, string(log), "by ada")

	doctor := func() string { report, _ := two.command("doctor").Output(); return string(report) }
	contains(t, doctor(), "ok       Redis")
	check(t, exec.Command("redis-cli", "-u", redis.URL, "config", "set", "appendfsync", "everysec").Run())
	contains(t, doctor(), `problem  Redis: appendfsync is "everysec"`)

	redis.Kill()
	contains(t, agent.call("up_echo"), "could not record")
	redis.Restart()
	mcptest.Eventually(t, "calls to pass again", func() bool { return agent.call("up_echo") == echoed })
	check(t, two.command("audit", "verify").Run())
}
