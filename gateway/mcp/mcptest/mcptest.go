// Package mcptest turns a test binary into an MCP server that misbehaves on
// request and keeps a ledger of the calls that it got.
package mcptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/mcp"
)

// Variables that change how the server starts.
const (
	// WaitFor names a file that must exist before the server answers anything.
	WaitFor = "MCPTEST_WAIT_FOR"
	// FailWhile names a file that makes the server exit at once while it exists.
	FailWhile = "MCPTEST_FAIL_WHILE"
	// Tools lists extra tools, which act like echo, with commas between.
	Tools = "MCPTEST_TOOLS"

	ledgerVariable = "MCPTEST_LEDGER"
)

// A Server is how to start the server, and where it keeps its ledger.
type Server struct {
	mcp.Upstream
}

// New returns a server that is this test binary, whose TestMain must call [Main].
func New(t testing.TB) Server {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Server{mcp.Upstream{Command: self, Env: map[string]string{
		ledgerVariable: filepath.Join(t.TempDir(), "ledger"),
		"GORACE":       "atexit_sleep_ms=0",
	}}}
}

// Ledger returns each message with the given method that the server got, as it got it.
func (s Server) Ledger(method string) []string {
	data, _ := os.ReadFile(s.Env[ledgerVariable])
	var lines []string
	for line := range strings.Lines(string(data)) {
		var m message
		if json.Unmarshal([]byte(line), &m) == nil && m.Method == method {
			lines = append(lines, line)
		}
	}
	return lines
}

// Eventually waits for a condition, and fails the test if it does not come about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// message is read as a careless server would: keys match in any case, and the last one wins.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments json.RawMessage
		Meta      struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
}

// Main serves and exits if the process was started as the server, and otherwise returns.
func Main() {
	path := os.Getenv(ledgerVariable)
	if path == "" {
		return
	}
	if exists(os.Getenv(FailWhile)) {
		fmt.Fprintln(os.Stderr, "cannot start with key", os.Getenv("SERVICE_KEY"), "and password=hunter2hunter2")
		os.Exit(3)
	}
	for file := os.Getenv(WaitFor); file != "" && !exists(file); {
		time.Sleep(5 * time.Millisecond)
	}
	ledger, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	s := server{tools: strings.Split("echo,write,secret,fail,refuse,die,hang,steps,noisy,garble,grow,env,spawn,"+os.Getenv(Tools), ",")}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			os.Exit(0)
		}
		_, _ = ledger.Write(line)
		var m message
		if json.Unmarshal(line, &m) == nil {
			s.handle(m)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type server struct{ tools []string }

func (s *server) handle(m message) {
	switch m.Method {
	case "initialize":
		m.result(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"mcptest","version":"1"}}`)
	case "tools/list":
		var tools []string
		for _, name := range s.tools {
			tools = append(tools, `{"name":`+quote(name)+"}")
		}
		m.result(`{"tools":[` + strings.Join(tools, ",") + `]}`)
	case "tools/call":
		s.call(m)
	}
}

func (s *server) call(m message) {
	switch m.Params.Name {
	case "fail":
		m.result(`{"content":[{"type":"text","text":"no such file"}],"isError":true}`)
	case "refuse":
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32602,"message":"bad arguments","data":[1]}}`+"\n", m.ID)
	case "die":
		os.Exit(7)
	case "hang":
	case "steps":
		for step := range 3 {
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":2}}`+"\n", m.Params.Meta.ProgressToken, step)
		}
		m.text("done")
	case "noisy":
		fmt.Print("\xff\x00 junk\n\n{\"level\":\"info\"}\n{not json\n[1]\nloading...")
		m.text("done")
	case "late": // logs for the call before, as a server whose logger lags does
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":"of the last call"}}`)
		m.text("done")
	case "data":
		m.result(`{"content":[],"structuredContent":` + string(m.Params.Arguments) + "}")
	case "garble":
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"structuredContent":{"mean":NaN}}}`+"\n", m.ID)
	case "grow":
		s.tools = append(s.tools, "grown")
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		m.text("done")
	case "env":
		m.text(strings.Join(os.Environ(), "\n"))
	case "spawn":
		child := exec.Command("sleep", "300")
		child.Stdout = os.Stdout
		if err := child.Start(); err != nil {
			panic(err)
		}
		m.text(fmt.Sprint(os.Getpid(), child.Process.Pid))
	default:
		m.result(fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"x-extra":12345678901234567890123}`, quote(m.Params.Name+" "+string(m.Params.Arguments))))
	}
}

func (m message) result(result string) {
	fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, m.ID)
}

func (m message) text(text string) {
	m.result(`{"content":[{"type":"text","text":` + quote(text) + `}]}`)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// Running reports whether a process has yet to exit. It does not work on Windows.
func Running(pid string) bool {
	number, _ := strconv.Atoi(pid)
	process, err := os.FindProcess(number)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	// In a container, nothing may reap an orphan. It has let go of its files once it is down to one thread.
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	zombie := strings.Contains(string(status), "(zombie)") && strings.Contains(string(status), "Threads:\t1\n")
	return !zombie && process.Signal(syscall.Signal(0)) == nil
}
