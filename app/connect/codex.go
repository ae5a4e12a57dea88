package connect

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
)

const codexWait = 20 * time.Second

var codexUntrusted = Problem{
	"Codex skips a new or changed hook until you trust it, so nothing is gated yet",
	"Start codex, enter /hooks, and trust and enable both of Airlock's",
}

// codexSwitches goes by config.toml, which shows that a hook was trusted but not
// whether it has changed since.
func codexSwitches(c Client, hooks []installed) []Problem {
	var config struct {
		Features struct{ Hooks *bool }
		Hooks    struct {
			State map[string]struct {
				Enabled *bool
				Hash    string `toml:"trusted_hash"`
			}
		}
	}
	path := filepath.Join(c.dir(), "config.toml")
	data, _ := os.ReadFile(path) // without the file nothing is trusted
	if err := toml.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), &config); err != nil {
		return []Problem{{fmt.Sprintf("Airlock cannot tell whether Codex trusts the hook, since %s does not parse (%v)", path, err), ""}}
	}
	if on := config.Features.Hooks; on != nil && !*on {
		return []Problem{switchOff(path, "features.hooks")}
	}
	dir, _ := filepath.EvalSymlinks(c.dir())
	for _, h := range hooks {
		event := map[string]string{c.gateEvent: "pre_tool_use", c.helperEvent: "permission_request"}[h.event]
		if !slices.ContainsFunc([]string{c.path(), filepath.Join(dir, c.file)}, func(file string) bool {
			state := config.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", file, event, h.groupAt, h.entryAt)]
			return state.Hash != "" && (state.Enabled == nil || *state.Enabled)
		}) {
			return []Problem{codexUntrusted}
		}
	}
	return secondHooks(c, ".codex/hooks.json")
}

// A CodexHook is a hook as Codex itself lists it.
type CodexHook struct {
	Key     string `json:"key"`
	Command string `json:"command"`
	Enabled bool   `json:"enabled"`
	Hash    string `json:"currentHash"`
	Trust   string `json:"trustStatus"`
}

func askCodex(ctx context.Context, c Client) []Problem {
	if _, err := exec.LookPath(c.program); err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, codexWait)
	defer cancel()
	hooks, err := ListCodexHooks(exec.CommandContext(ctx, c.program, "app-server"))
	if err != nil {
		return []Problem{{fmt.Sprintf("Codex did not say whether it trusts the hook (%v)", err), "Start codex and look under /hooks"}}
	}
	hooks = slices.DeleteFunc(hooks, func(h CodexHook) bool { _, ours, _ := parseLine(h.Command); return !ours })
	if len(hooks) == 0 {
		return []Problem{{"Codex does not load " + c.path() + ", so nothing is gated", "Start codex and look under /hooks for the cause"}}
	}
	if slices.ContainsFunc(hooks, func(h CodexHook) bool { return !h.Enabled || h.Trust != "trusted" && h.Trust != "managed" }) {
		return []Problem{codexUntrusted}
	}
	return nil
}

const codexListRequest = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"airlock","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[]}}
`

// ListCodexHooks runs server, which is `codex app-server`, and asks it for the hooks of its working directory.
func ListCodexHooks(server *exec.Cmd) ([]CodexHook, error) {
	in, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	// Codex's launcher has a child, which ends when its input does.
	server.Cancel, server.WaitDelay = func() error { in.Close(); return out.Close() }, time.Second
	if err := server.Start(); err != nil {
		return nil, err
	}
	defer func() { in.Close(); _ = server.Wait() }()
	if _, err := fmt.Fprint(in, codexListRequest); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("no answer: %w", err)
		}
		var reply struct {
			ID     int `json:"id"`
			Result struct {
				Data []struct {
					Hooks []CodexHook `json:"hooks"`
				} `json:"data"`
			} `json:"result"`
		}
		if json.Unmarshal(line, &reply) != nil || reply.ID != 2 {
			continue
		}
		if len(reply.Result.Data) == 0 {
			return nil, fmt.Errorf("it answered %.200s", line)
		}
		return reply.Result.Data[0].Hooks, nil
	}
}
