//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func referenceServer(name string) string {
	return installed("@modelcontextprotocol/server-" + name + "/dist/index.js")
}

// A visit is what one client asked of one server, and got.
type visit struct {
	*sdk.ClientSession
	t       *testing.T
	dir     string // the server's files
	answers []string
}

func newVisit(t *testing.T, transport sdk.Transport, revision, dir string) *visit {
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		CreateMessageHandler: func(_ context.Context, req *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) { //nolint:staticcheck // deprecated, but in use
			return &sdk.CreateMessageResult{Model: "mock", Role: "assistant", Content: &sdk.TextContent{Text: encode(req.Params.Messages)}}, nil //nolint:staticcheck // as above
		},
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: object{"name": "Ada"}}, nil
		},
	})
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &visit{ClientSession: session, t: t, dir: dir}
}

var timeOfDay = regexp.MustCompile(`\d+:\d\d:\d\d.[AP]M`)

// note keeps an answer, less what differs between revisions and between runs.
func (v *visit) note(result any, err error) {
	v.t.Helper()
	var fields object
	if err == nil {
		err = json.Unmarshal([]byte(encode(result)), &fields)
	}
	if err != nil {
		v.t.Fatalf("step %d: %v", len(v.answers), err)
	}
	for _, key := range []string{"resultType", "ttlMs", "cacheScope"} {
		delete(fields, key)
	}
	v.answers = append(v.answers, timeOfDay.ReplaceAllString(strings.ReplaceAll(encode(fields), v.dir, "DIR"), "TIME"))
}

func (v *visit) call(tool string, args object) {
	v.t.Helper()
	v.note(v.CallTool(v.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args}))
}

func (v *visit) listTools() {
	listed, err := v.ListTools(v.t.Context(), nil)
	if err != nil {
		v.t.Fatal(err)
	}
	for _, tool := range listed.Tools {
		// The gate makes room for the note of an edit.
		if schema, ok := tool.OutputSchema.(object); ok {
			delete(schema["properties"].(object), "_airlock")
		}
		v.note(tool, nil)
	}
}

func tourEverything(v *visit) {
	ctx := v.t.Context()
	// It adds some tools only once it knows the client.
	(&world{T: v.t}).eventually("the last tools", func() bool {
		listed, _ := v.ListTools(ctx, nil)
		return strings.Contains(encode(listed), "trigger-elicitation-request")
	})
	v.listTools()
	v.note(object{"instructions": strings.TrimSpace(v.InitializeResult().Instructions)}, nil)
	v.call("echo", object{"message": "héllo\n<&>"})
	v.call("echo", object{"message": 1})
	v.call("get-sum", object{"a": 1.5, "b": 2})
	v.call("get-tiny-image", object{})
	v.call("get-annotated-message", object{"messageType": "error", "includeImage": true})
	v.call("get-resource-links", object{"count": 2})
	v.call("get-structured-content", object{"location": "Chicago"})
	v.call("trigger-long-running-operation", object{"duration": 1, "steps": 2})
	v.call("trigger-sampling-request", object{"prompt": "Say hello"})
	v.call("trigger-elicitation-request", object{})
	v.note(v.ListResources(ctx, nil))
	v.note(v.ListResourceTemplates(ctx, nil))
	v.note(v.ReadResource(ctx, &sdk.ReadResourceParams{URI: "demo://resource/static/document/features.md"}))
	v.note(v.ReadResource(ctx, &sdk.ReadResourceParams{URI: "demo://resource/dynamic/text/3"}))
	v.note(v.ListPrompts(ctx, nil))
	v.note(v.GetPrompt(ctx, &sdk.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	v.note(v.Complete(ctx, &sdk.CompleteParams{
		Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"}, Argument: sdk.CompleteParamsArgument{Name: "department", Value: "E"},
	}))
}

func tourFilesystem(v *visit) {
	path := filepath.Join(v.dir, "a é.txt")
	v.listTools()
	v.call("list_allowed_directories", object{})
	v.call("write_file", object{"path": path, "content": "one\r\ntwo\n" + strings.Repeat("long ", 200_000)})
	v.call("read_text_file", object{"path": path})
	v.call("write_file", object{"path": path, "content": "one\ntwo\n"})
	v.call("edit_file", object{"path": path, "edits": []object{{"oldText": "two", "newText": "2"}}})
	v.call("create_directory", object{"path": filepath.Join(v.dir, "sub")})
	v.call("directory_tree", object{"path": v.dir})
	v.call("read_text_file", object{"path": filepath.Join(v.dir, "missing")})
}

func tourMemory(v *visit) {
	v.listTools()
	v.call("create_entities", object{"entities": []object{
		{"name": "Ada", "entityType": "person", "observations": []string{"likes tea"}}, {"name": "Engine", "entityType": "machine", "observations": []string{}},
	}})
	v.call("create_relations", object{"relations": []object{{"from": "Ada", "to": "Engine", "relationType": "programs"}}})
	v.call("search_nodes", object{"query": "tea"})
	v.call("add_observations", object{"observations": []object{{"entityName": "Nobody", "contents": []string{"x"}}}})
	v.call("delete_entities", object{"entityNames": []string{"Engine"}})
	v.call("read_graph", object{})
}

func TestReferenceServersGiveTheSameResults(t *testing.T) {
	for _, c := range []struct {
		server, transport string
		tour              func(*visit)
	}{
		{"everything", "stdio", tourEverything}, {"everything", "http", tourEverything}, {"everything", "sse", tourEverything},
		{"filesystem", "stdio", tourFilesystem}, {"memory", "stdio", tourMemory},
	} {
		t.Run(c.server+" over "+c.transport, func(t *testing.T) {
			t.Parallel()
			program := func(mode string) (cmd *exec.Cmd, dir string) {
				dir = t.TempDir()
				cmd = exec.Command(node(), referenceServer(c.server), map[bool]string{true: mode, false: dir}[c.server == "everything"])
				cmd.Env = []string{"MEMORY_FILE_PATH=" + filepath.Join(dir, "memory.jsonl")}
				return cmd, dir
			}
			cmd, dir := program("stdio")
			direct := newVisit(t, &sdk.CommandTransport{Command: cmd}, "2025-11-25", dir)
			c.tour(direct)

			for _, revision := range []string{"2025-11-25", "2026-07-28"} {
				cmd, dir := program(map[string]string{"stdio": "stdio", "http": "streamableHttp", "sse": "sse"}[c.transport])
				provider := object{"type": "stdio", "command": cmd.Path, "args": cmd.Args[1:], "env": object{"MEMORY_FILE_PATH": filepath.Join(dir, "memory.jsonl")}}
				if c.transport != "stdio" {
					root := serveOnLoopback(t, func(port string) *exec.Cmd {
						cmd.Env = append(cmd.Env, "PORT="+port)
						return cmd
					})
					provider = object{"type": c.transport, "url": root + map[string]string{"http": "/mcp", "sse": "/sse"}[c.transport]}
				}
				gated := newVisit(t, &sdk.StreamableClientTransport{Endpoint: openGate(t, provider)}, revision, dir)
				c.tour(gated)
				if len(gated.answers) != len(direct.answers) {
					t.Fatalf("%s: %d answers through the gate, and %d directly", revision, len(gated.answers), len(direct.answers))
				}
				for i, want := range direct.answers {
					if got := gated.answers[i]; got != want {
						t.Errorf("%s, step %d:\nthrough the gate %.2000s\ndirectly         %.2000s", revision, i, got, want)
					}
				}
			}
		})
	}
}

// notes puts a server for notes behind the gate, and the gate among the client's servers.
func (w *world) notes() (path string) {
	self, err := os.Executable()
	w.must(err)
	path = filepath.Join(w.project, "notes")
	w.providers = encode(object{"notes": object{"type": "stdio", "command": self, "env": object{upstreamVariable: path}}})
	w.relay = []string{"env", "AIRLOCK_HOME=" + w.home.Dir, airlock, "mcp", "--agent", w.client.name}
	return path
}

// unprompted are the flags with which a client that has no hook makes MCP calls.
func unprompted(c client) []string {
	if c.name == "codex" {
		return append(c.lenient, "-c", `mcp_servers.airlock.default_tools_approval_mode="approve"`)
	}
	return c.lenient
}

func TestARetryJoinsAPendingCall(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		notes := w.notes()
		w.startGateWith(fmt.Sprintf(gateConfig, w.providers, c.name) + "    approval_mode: hybrid\n    sync_wait_ms: 5000\n")
		w.putSettings()
		add := c.mcp("notes_add", object{"text": "once"})
		run := w.start(unprompted(c), add, add)
		request := w.request(run)
		w.eventually("the model to hear of the request", func() bool { return strings.Contains(w.model.heard(), request.ID) })
		w.decide(request, approved)
		w.finish(run)
		if got, _ := os.ReadFile(notes); string(got) != "once\n" {
			w.Errorf("the notes are %q", got)
		}
	})
}

func TestACallIsHeldForNinetySeconds(t *testing.T) {
	t.Parallel()
	var runs []func()
	for _, c := range []client{claudeCode(), codex()} {
		w := newWorld(t, c)
		notes := w.notes()
		w.startGate()
		w.putSettings()
		run := w.start(unprompted(c), c.mcp("notes_add", object{"text": "worth the wait"}))
		request := w.request(run)
		runs = append(runs, func() {
			w.wantFile("notes", false)
			w.decide(request, approved)
			w.finish(run)
			if got, _ := os.ReadFile(notes); string(got) != "worth the wait\n" {
				t.Errorf("%s: the notes are %q", c.name, got)
			}
			w.wantHeard("noted")
		})
	}
	time.Sleep(90 * time.Second)
	for _, finish := range runs {
		finish()
	}
}
