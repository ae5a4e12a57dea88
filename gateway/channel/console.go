package channel

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// ErrNoTerminal switches off a channel that needs one.
var ErrNoTerminal = Permanent(errors.New(`this gate has no terminal: run "airlock serve" in one, or answer in the app or another channel`))

// maxHeld bounds what a console keeps while the screen is taken.
const maxHeld = 1 << 20

// A Console is the standard input and error of a program whose input is a
// person's. Never make one of a stream that carries MCP.
type Console struct {
	In  *os.File
	Out io.Writer
	// Interrupt stops the program. Ctrl-C raises no signal while the screen is taken.
	Interrupt func()

	reading sync.Once
	lines   chan string

	mu   sync.Mutex // guards Out and held
	held *bytes.Buffer
}

// Lines delivers what is typed, and is closed at the end of the input. A read
// cannot be interrupted, so one reader serves every channel that comes and goes.
func (c *Console) Lines() <-chan string {
	c.reading.Do(func() {
		c.lines = make(chan string)
		go func() {
			defer close(c.lines)
			for lines := bufio.NewScanner(c.In); lines.Scan(); {
				c.lines <- lines.Text()
			}
		}()
	})
	return c.lines
}

// Write writes to Out, now or when the screen is given back. Log through it.
func (c *Console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return c.Out.Write(text)
	}
	c.held.Write(text)
	c.held.Next(max(c.held.Len()-maxHeld, 0))
	return len(text), nil
}

// TakeScreen holds back what is written until the function that it returns is called.
func (c *Console) TakeScreen() (giveBack func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = new(bytes.Buffer)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		_, _ = c.held.WriteTo(c.Out) // there is nowhere else to say that it failed
		c.held = nil
	}
}

// WrapColumns is [Wrap] for a terminal.
func WrapColumns(text string, columns int) []string {
	return Wrap(strings.ReplaceAll(text, "\t", "    "), columns, func(r rune) int {
		if r < utf8.RuneSelf {
			return 1
		}
		return ansi.StringWidth(string(r))
	})
}
