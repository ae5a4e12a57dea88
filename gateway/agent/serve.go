package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	// scanInterval is how long a runner may take to notice another process's run.
	// A decision on a run that it knows of reaches it at once.
	scanInterval = time.Second
	pollInterval = 100 * time.Millisecond
)

// Finish is [Agent.Resume], but waits for decisions and for other processes
// until the run has finished or is parked.
func (a *Agent) Finish(ctx context.Context, id string) (Run, error) {
	for {
		run, err := a.Resume(ctx, id)
		if err != nil || run.Status == Parked || run.Status.Finished() {
			return run, err
		}
		if run.Status == Suspended {
			if err := a.awaitDecision(ctx, run.Request); err != nil {
				return run, err
			}
			continue
		}
		if !wait.Sleep(ctx, pollInterval) {
			return run, ctx.Err()
		}
	}
}

func (a *Agent) awaitDecision(ctx context.Context, request string) error {
	if _, err := a.gate.Wait(ctx, a.config.Name, request); !errors.Is(err, gateway.ErrNotFound) {
		return err
	}
	return nil
}

// Serve is the runner: until ctx ends, it resumes this agent's runs as their
// decisions arrive, and takes over those of processes that died. Any number of
// processes may serve one store. Serve returns once its running tools have.
func (a *Agent) Serve(ctx context.Context) {
	r := runner{Agent: a, workers: make(chan struct{}, a.config.Workers)}
	defer r.tending.Wait()
	ticker := time.NewTicker(scanInterval)
	defer ticker.Stop()
	for r.scan(ctx); ; {
		select {
		case <-ctx.Done():
			return
		case id := <-a.wake:
			r.tend(ctx, id)
		case <-ticker.C:
			r.scan(ctx)
		}
	}
}

func (a *Agent) nudge(id string) {
	select {
	case a.wake <- id:
	default:
	}
}

type runner struct {
	*Agent
	workers chan struct{} // holds a value for each run being driven
	tended  sync.Map      // the runs that have a goroutine
	tending sync.WaitGroup
	failing bool // the last scan failed
}

func (r *runner) scan(ctx context.Context) {
	tickets, err := r.tickets(ctx)
	if !r.failing {
		r.warn("list the runs", err)
	}
	r.failing = err != nil
	for id, t := range tickets {
		if t.Status == Suspended || t.abandoned() {
			r.tend(ctx, id)
		}
	}
}

// tend follows a run until it finishes, is parked or goes to another process.
// After an error, the next scan finds it again.
func (r *runner) tend(ctx context.Context, id string) {
	if _, tended := r.tended.LoadOrStore(id, true); tended {
		return
	}
	r.tending.Go(func() {
		defer r.tended.Delete(id)
		request, err := r.resume(ctx, id)
		for err == nil && request != "" {
			if err = r.awaitDecision(ctx, request); err == nil {
				request, err = r.resume(ctx, id)
			}
		}
		over := errors.Is(err, ErrFailed) || errors.Is(err, ErrCancelled) || errors.Is(err, gateway.ErrNotFound)
		if !over && ctx.Err() == nil {
			r.warn("resume "+id, err)
		}
	})
}

// resume returns the request that the run now waits on, if any.
func (r *runner) resume(ctx context.Context, id string) (request string, err error) {
	select {
	case r.workers <- struct{}{}:
		defer func() { <-r.workers }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	run, err := r.Resume(ctx, id)
	if run.Status != Suspended {
		return "", err
	}
	return run.Request, err
}
