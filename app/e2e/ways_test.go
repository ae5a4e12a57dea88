//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// crowd is the agents of every world, beside coder. There are enough to fill the queue.
var crowd = strings.Fields("ant bee cod doe eel fox gnu hen ibis jay kite")

func tokenOf(agent string) string { return agentToken + "-" + agent }

// A way is one form in which a call comes over HTTP.
type way struct {
	name, path string
	// before and after surround the arguments. before takes the name of one of the upstream's tools.
	before, after string
	// passed is in the answer to a call that the gate lets through.
	passed string
}

var (
	overMCP  = way{"MCP", "/agents/{agent}/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up_%s","arguments":`, "}}", `"x-extra"`}
	overREST = way{"REST", "/agents/{agent}/tools/invoke", `{"tool":"up/%s","args":`, "}", `"success":true`}
	overHook = way{"hook", "/hook", `{"client":"script","can_edit":true,"tool":"up/%s","input":`, "}", `"decision":"allow"`}
	overAPI  = way{"call API", "/calls", `{"tool":"up/%s","args":`, "}", `"status":"allowed"`}
	ways     = []way{overMCP, overREST, overHook, overAPI}
)

func (w way) body(tool, args string) io.Reader { return w.around(tool, strings.NewReader(args)) }

// around has no length, so it is sent in chunks.
func (w way) around(tool string, args io.Reader) io.Reader {
	return io.MultiReader(strings.NewReader(fmt.Sprintf(w.before, tool)), args, strings.NewReader(w.after))
}

// A caller is one of the crowd at one gate.
type caller struct{ url, agent string }

func (w *world) caller() caller { return caller{w.gate().AgentURL, crowd[0]} }

func (c caller) request(ctx context.Context, method, path string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, c.url+strings.Replace(path, "{agent}", c.agent, 1), body)
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+tokenOf(c.agent))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return request
}

func (c caller) post(ctx context.Context, path string, body io.Reader) (string, error) {
	response, err := http.DefaultClient.Do(c.request(ctx, http.MethodPost, path, body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

// call returns the answer, or why there is none.
func (c caller) call(ctx context.Context, by way, tool, args string) string {
	answer, err := c.post(ctx, by.path, by.body(tool, args))
	if err != nil {
		return "failed: " + err.Error()
	}
	return answer
}

func (c caller) start(ctx context.Context, by way, tool, args string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- c.call(ctx, by, tool, args) }()
	return answer
}
