// Package shortcut answers most runs of `airlock hook` before the program has started.
//
// Go initializes every linked package before main, which for Airlock's libraries
// takes longer than all the rest of a hook. It takes them in the order of their import
// paths, each once its own imports are done, so one that imports little more than os
// comes ahead of them. This one hands the hook's input to the local gate, prints the
// answer and exits. Without an answer the program starts as usual, and the hook runs there.
//
// Import nothing here that needs package unicode, such as strings, bytes or fmt.
package shortcut

import (
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/airlock/airlock/gateway/process"
)

const (
	// inputWait is how long the client gets to send its input before the hook starts over.
	inputWait = 5 * time.Second
	// replyWait is under the shortest of the clients' default deadlines.
	replyWait = 20 * time.Second
	// maxInput is more than the largest call, even in UTF-16.
	maxInput = 33 << 20
)

// Began is when the process started. The hook's deadline counts from then.
var Began = time.Now()

func init() {
	if len(os.Args) < 3 || os.Args[1] != "hook" || os.Getenv("AIRLOCK_URL") != "" {
		return
	}
	run, deadline, ok := parse(os.Args[2], os.Args[3:])
	if run.Process = process.Self(); !ok || !run.hasOnlyFullPaths() {
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	// Either the shortcut or the ordinary hook has the call judged, never both at once.
	var claimed atomic.Bool
	replies := make(chan []byte, 1)
	go func() { replies <- ask(run, &claimed) }()
	for late, overdue := time.After(min(inputWait, deadline/2)), time.After(deadline); ; {
		select {
		case reply := <-replies:
			if output, ok := outputOf(reply); ok {
				exit(output)
			}
			return
		case <-late:
			if !claimed.Swap(true) {
				return
			}
		case <-overdue:
			deny("the gate did not reply within " + deadline.String())
		case <-signals:
			deny("the hook was told to stop")
		}
	}
}

// parse takes only a plain command line for a local gate, such as `airlock connect` writes.
func parse(client string, flags []string) (run Run, deadline time.Duration, ok bool) {
	run, deadline = Run{Client: client}, replyWait
	for ; len(flags) >= 2; flags = flags[2:] {
		switch value := flags[1]; flags[0] {
		case "--agent":
			run.Agent = value
		case "--home":
			run.Home = value
		case "--deadline":
			given, err := time.ParseDuration(value)
			if err != nil || given <= 0 {
				return run, 0, false
			}
			deadline = min(deadline, given)
		default:
			return run, 0, false
		}
	}
	if run.Home == "" {
		run.Home = os.Getenv("AIRLOCK_HOME")
	}
	if configs, err := os.UserConfigDir(); run.Home == "" && err == nil {
		run.Home = configs + "/airlock"
	}
	return run, deadline, len(flags) == 0 && client != "" && client[0] != '-'
}

// ask returns as much of the gate's reply as there is.
func ask(run Run, claimed *atomic.Bool) []byte {
	gate, err := dial(run.Home + "/agent.sock")
	if err != nil {
		return nil
	}
	defer gate.Close()
	if run.Input, err = input(); err != nil || claimed.Swap(true) || run.send(gate) != nil {
		return nil
	}
	reply, _ := io.ReadAll(gate)
	return reply
}

func exit(output []byte) {
	if _, err := os.Stdout.Write(output); err != nil {
		deny(err.Error())
	}
	os.Exit(0)
}

func deny(cause string) {
	_, _ = os.Stderr.WriteString("Airlock did not let this call run: " + cause + "\n")
	os.Exit(2) // every client takes this for a denial
}

var input = sync.OnceValues(func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, maxInput)) })

// Stdin reads the standard input from its start, whether or not the shortcut has taken it.
type Stdin struct{ offset int }

func (s *Stdin) Read(p []byte) (int, error) {
	data, err := input()
	if err != nil {
		return 0, err
	}
	if s.offset == len(data) {
		return 0, io.EOF
	}
	n := copy(p, data[s.offset:])
	s.offset += n
	return n, nil
}
