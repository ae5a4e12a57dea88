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
	"sync"
	"time"

	"github.com/airlock/airlock/gateway/process"
)

const (
	// longestWait is how long the client and the gate get before the hook starts over.
	longestWait = 5 * time.Second
	// maxInput is more than the largest call, even in UTF-16.
	maxInput = 33 << 20
)

// Began is when the process started. The hook's deadline counts from then.
var Began = time.Now()

func init() {
	if len(os.Args) < 3 || os.Args[1] != "hook" || os.Getenv("AIRLOCK_URL") != "" {
		return
	}
	run, wait, ok := parse(os.Args[2], os.Args[3:])
	if run.Process = process.Self(); !ok || !run.hasOnlyFullPaths() {
		return
	}
	replies := make(chan []byte, 1)
	go func() { replies <- ask(run) }()
	select {
	case reply := <-replies:
		if output, ok := outputOf(reply); ok {
			exit(output)
		}
	case <-time.After(wait):
	}
}

// parse takes only a plain command line for a local gate, such as `airlock connect` writes.
func parse(client string, flags []string) (run Run, wait time.Duration, ok bool) {
	run, wait = Run{Client: client}, longestWait
	for ; len(flags) >= 2; flags = flags[2:] {
		switch value := flags[1]; flags[0] {
		case "--agent":
			run.Agent = value
		case "--home":
			run.Home = value
		case "--deadline":
			deadline, err := time.ParseDuration(value)
			if err != nil || deadline <= 0 {
				return run, 0, false
			}
			wait = min(wait, deadline/2)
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
	return run, wait, len(flags) == 0 && client != "" && client[0] != '-'
}

// ask returns as much of the gate's reply as there is.
func ask(run Run) []byte {
	gate, err := dial(run.Home + "/agent.sock")
	if err != nil {
		return nil
	}
	defer gate.Close()
	if run.Input, err = input(); err != nil || run.send(gate) != nil {
		return nil
	}
	reply, _ := io.ReadAll(gate)
	return reply
}

func exit(output []byte) {
	if _, err := os.Stdout.Write(output); err != nil {
		os.Exit(2) // every client takes this for a denial
	}
	os.Exit(0)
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
