package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

// sendDeaf sends a request on a connection that takes next to nothing unless it is read.
func sendDeaf(t *testing.T, request *http.Request) net.Conn {
	conn, err := net.Dial("tcp", request.URL.Host)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	check(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	check(t, request.Write(conn))
	return conn
}

// readUntil returns the rest of the first line that has mark, or the start of a long one.
func readUntil(t *testing.T, conn net.Conn, mark string) string {
	for lines := bufio.NewReader(conn); ; {
		line, _, err := lines.ReadLine()
		check(t, err)
		if _, rest, found := strings.Cut(string(line), mark); found {
			return strings.TrimSpace(rest)
		}
	}
}

// gateKeeps looks in the kernel's table for the gate's end of a connection, since a read would let it go on.
func gateKeeps(t *testing.T, conn net.Conn) bool {
	table, err := os.ReadFile("/proc/net/tcp")
	check(t, err)
	const established = "01"
	return strings.Contains(string(table), fmt.Sprintf(":%04X 0100007F:%04X %s", conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port, established))
}

func TestClientsThatNeverReadHoldNobodyUp(t *testing.T) {
	w := newWorld(t)
	gate := w.serve()
	agent, ctx := w.caller(), t.Context()
	asApprover := func(path string) *http.Request {
		request := caller{url: gate.ManagementURL}.request(ctx, http.MethodGet, path, nil)
		request.Header.Set("Authorization", "Bearer "+adminToken)
		return request
	}
	upgrade := asApprover("/mobile/approvals/socket")
	for name, value := range map[string]string{"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA=="} {
		upgrade.Header.Set(name, value)
	}
	deaf := map[string]net.Conn{
		"event stream":     sendDeaf(t, asApprover("/mobile/approvals/stream")),
		"WebSocket":        sendDeaf(t, upgrade),
		"MCP's old stream": sendDeaf(t, agent.request(ctx, http.MethodGet, "/agents/{agent}/sse", nil)),
	}
	readUntil(t, deaf["event stream"], "connected")
	readUntil(t, deaf["WebSocket"], "101")
	messages := readUntil(t, deaf["MCP's old stream"], "data: ")
	if !gateKeeps(t, deaf["WebSocket"]) {
		t.Fatal("the kernel's table does not have a live connection")
	}

	large := textOf(8 * mib) // more than the kernel will hold for a connection
	w.staysUnder(512*mib, "clients that never read", func() {
		for _, by := range []way{overMCP, overREST} {
			deaf[by.name+" caller"] = sendDeaf(t, agent.request(ctx, http.MethodPost, by.path, by.body("echo", large)))
		}
		deaf["hook caller"] = sendDeaf(t, agent.request(ctx, http.MethodPost, overHook.path, overHook.body("write", "{}")))
		_, err := w.approver().Decide(ctx, w.pending(1)[0].ID, mobileapi.Decision{Decision: "approved", Args: []byte(large)})
		check(t, err)

		answer := agent.start(ctx, overHook, "write", large)
		held := w.pending(1)[0].ID
		deaf["reader of the list"] = sendDeaf(t, asApprover("/mobile/approvals"))
		readUntil(t, deaf["reader of the list"], "200")
		w.approve(held)
		contains(t, <-answer, overHook.passed)

		// This client goes on sending, until it is refused or its messages wait unread.
		for range 30 {
			brief, giveUp := context.WithTimeout(ctx, time.Second)
			answer, err := agent.post(brief, messages, overMCP.body("echo", large))
			if giveUp(); err != nil || answer != "" {
				break
			}
		}
		readUntil(t, deaf["MCP's old stream"], `"result"`)

		for n := range 20 {
			answer := agent.start(ctx, overMCP, "write", fmt.Sprintf(`{"n":%d}`, n))
			w.approve(w.pending(1)[0].ID)
			contains(t, <-answer, overMCP.passed)
		}
		if *long {
			for name, conn := range deaf {
				mcptest.Eventually(t, "the gate to drop the "+name, func() bool { return !gateKeeps(t, conn) })
			}
		}
	})
}
