package hook

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway/process"
)

func refineCopilot(e *event, q *question) error {
	if e.CopilotTool != "" {
		q.Tool, q.Input, q.Session = e.CopilotTool, e.CopilotInput, e.CopilotSession
	} else if i := slices.IndexFunc(copilotAliases, func(alias rename) bool { return alias.native == q.Tool }); i >= 0 {
		q.Tool = copilotAliases[i].name
		if q.Tool == "bash" && runtime.GOOS == "windows" {
			q.Tool = powerShell
		}
	}
	// A patch comes as bare text, which no answer can replace.
	if q.Input.Kind() == '"' && (q.Tool == "apply_patch" || q.Tool == "edit") && !bytes.HasPrefix(q.Input, []byte(`"{`)) {
		q.Tool, q.Input, q.CanEdit = "apply_patch", slices.Concat([]byte(`{"input":`), q.Input, []byte("}")), false
	}
	q.unquoteInput()
	if first, _, ok := strings.Cut(q.Tool, "-"); ok {
		q.Server = cmp.Or(copilotServer(q.Tool, q.Project, e.from), first)
		q.Tool = q.Tool[len(q.Server)+1:]
	}
	return nil
}

// copilotServer finds the server in SERVER-TOOL, where both may have dashes of their own.
func copilotServer(name, project string, from process.Process) (longest string) {
	servers := map[string]jsontext.Value{"github-mcp-server": nil}
	for _, path := range []string{
		filepath.Join(cmp.Or(from.Folders["COPILOT_HOME"], filepath.Join(from.Home, ".copilot")), "mcp-config.json"),
		filepath.Join(cmp.Or(project, from.Dir), ".mcp.json"),
	} {
		// A file that cannot be read adds no names.
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(data, &struct {
			Servers map[string]jsontext.Value `json:"mcpServers"`
		}{servers})
	}
	for server := range servers {
		if strings.HasPrefix(name, server+"-") && len(server) > len(longest) {
			longest = server
		}
	}
	return longest
}
