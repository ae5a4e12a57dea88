package hook

import (
	"context"
	"errors"
	"os"
	"time"
)

const heardInterval = 250 * time.Millisecond

// WhileHeard returns a context that also ends when the client that reads stdout
// has gone. A client that is killed, or that stops only the shell around the
// hook, sends the hook no signal, and its request would stay with the approvers.
func WhileHeard(ctx context.Context, stdout *os.File) context.Context {
	if info, err := stdout.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return ctx
	}
	heard, cancel := context.WithCancelCause(ctx)
	parent := os.Getppid()
	go func() {
		defer cancel(errors.New("the client stopped waiting for the hook"))
		for os.Getppid() == parent && !hungUp(stdout) {
			select {
			case <-heard.Done():
				return
			case <-time.After(heardInterval):
			}
		}
	}()
	return heard
}
