package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

// ownMountsVariable marks the copy of the test that has a mount namespace to itself.
const ownMountsVariable = "AIRLOCK_TEST_OWN_MOUNTS"

func TestAFullDisk(t *testing.T) {
	if os.Getenv(ownMountsVariable) == "" {
		rerunWithOwnMounts(t)
		return
	}
	w := newWorld(t)
	w.home = home.Home{Dir: t.TempDir()}
	check(t, unix.Mount("tmpfs", w.home.Dir, "tmpfs", 0, "size=8m,mode=700"))
	t.Cleanup(func() { w.end(); check(t, unix.Unmount(w.home.Dir, unix.MNT_DETACH)) })
	w.writeConfig(w.home.Config(), "0")
	ballast := filepath.Join(w.home.Dir, "ballast")
	fill := func() {
		if err := os.WriteFile(ballast, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
	}
	free := func() { check(t, os.Remove(ballast)) }
	w.goesThroughAFullDisk("disk is full", fill, free)

	w.signal(syscall.SIGKILL)
	fill()
	w.refused("no space left", "serve")
	free()
	w.serve()
	w.run("audit", "verify")
}

// This one needs no namespace, so it runs for every user.
func TestADiskThatTakesNoWrites(t *testing.T) {
	w := newWorld(t)
	limit := func(size uint64) func() {
		return func() {
			check(t, unix.Prlimit(w.gate().PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
		}
	}
	w.goesThroughAFullDisk("disk I/O error", limit(0), limit(unix.RLIM_INFINITY))
}

func rerunWithOwnMounts(t *testing.T) {
	t.Parallel()
	const unshare = "unshare --user --map-root-user --mount "
	if output, err := exec.Command("sh", "-c", unshare+"mount -t tmpfs tmpfs "+t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("this user cannot mount a tmpfs in a namespace: %s", output)
	}
	cmd := exec.Command("sh", "-c", unshare+`"$0" -test.run "^$1\$"`, os.Args[0], t.Name())
	cmd.Env = append(os.Environ(), ownMountsVariable+"=1", binaryVariable+"="+airlock)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func (w *world) goesThroughAFullDisk(cause string, fill, free func()) {
	t, ctx := w.t, w.t.Context()
	w.serve()
	agent, approver := w.caller(), w.approver()
	contains(t, agent.call(ctx, overMCP, "echo", "{}"), overMCP.passed)
	waiting := agent.start(ctx, overMCP, "write", `{"waits":1}`)
	held := w.pending(1)[0].ID
	var proposal struct{ ID string }
	check(t, json.Unmarshal([]byte(agent.call(ctx, overAPI, "write", `{"unclaimed":1}`)), &proposal))
	w.approve(proposal.ID)

	fill()
	// The last page of the log may have room for a few more.
	mcptest.Eventually(t, "a refusal", func() bool { return !strings.Contains(agent.call(ctx, overMCP, "echo", "{}"), overMCP.passed) })
	ranBefore := len(w.upstreamRuns())
	for _, by := range ways {
		for _, tool := range []string{"echo", "write"} {
			answer := agent.call(ctx, by, tool, "{}")
			contains(t, answer, "could not record")
			contains(t, answer, cause)
		}
	}
	claim, err := agent.post(ctx, "/calls/"+proposal.ID+"/claim", nil)
	check(t, err)
	contains(t, claim, "could not record")
	_, err = approver.Decide(ctx, held, mobileapi.Decision{Decision: "approved"})
	contains(t, fmt.Sprint(err), "could not record the decision")
	contains(t, fmt.Sprint(err), cause)
	w.pending(1)
	if ran := w.upstreamRuns(); len(ran) != ranBefore {
		t.Errorf("on a full disk these ran: %s", ran[ranBefore:])
	}

	free()
	for _, by := range ways {
		contains(t, agent.call(ctx, by, "echo", "{}"), by.passed)
	}
	w.approve(held)
	contains(t, <-waiting, overMCP.passed)
	w.wroteOnce()
	w.signal(syscall.SIGTERM)
	w.serve()
	checkRecords(w, w.upstreamRuns())
	w.run("audit", "verify")
}
