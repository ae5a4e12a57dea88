//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

func TestConnectMovesAServerAndDisconnectPutsItBack(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		self, err := os.Executable()
		w.must(err)
		notes := filepath.Join(w.project, "notes")
		// The client's settings have the server where they would have the gate, under another name.
		w.client.files = func(url string, _ []string) map[string]string {
			files := c.files(url, []string{"env", upstreamVariable + "=" + notes, self})
			for path, text := range files {
				files[path] = strings.NewReplacer(`"airlock":`, `"notes":`, "mcp_servers.airlock", "mcp_servers.notes", "required = true", "").Replace(text)
			}
			return files
		}
		w.ready()
		mcptest.Eventually(w.T, "the gate to start the server", func() bool {
			health, _ := w.approver.Health(w.Context())
			return len(health.Upstreams) == 1 && health.Upstreams[0].State == "ok"
		})
		run := w.start(c.lenient, c.mcp("notes_add", object{"text": "gated"}))
		request := w.request(run)
		if request.Tool != "notes/add" {
			w.Errorf("asked about %s", request.Tool)
		}
		w.decide(request, approved)
		w.finish(run)

		if output, err := w.airlock("disconnect", c.name); err != nil {
			w.Fatalf("disconnect: %v\n%s", err, output)
		}
		direct, flags := c.mcp("add", object{"text": "direct"}), []string{}
		own := strings.NewReplacer("airlock", "notes")
		direct.name, direct.namespace = own.Replace(direct.name), own.Replace(direct.namespace)
		for _, flag := range c.lenient {
			flags = append(flags, own.Replace(flag))
		}
		if c.name == "codex" { // with the hook gone, nothing answers its prompt
			flags = append(flags, "-c", `mcp_servers.notes.default_tools_approval_mode="approve"`)
		}
		w.finish(w.start(flags, direct))
		if got, _ := os.ReadFile(notes); string(got) != "gated\ndirect\n" {
			w.Errorf("the notes are %q", got)
		}
	})
}
