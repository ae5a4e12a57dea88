package gateway

import (
	"context"
	"errors"
)

// owe keeps a request's end that the store failed to take, to save it later.
// Until then the store has the request as open or running, with its secrets.
func (g *Gate) owe(id string, save func() error) { g.unsaved.Store(id, &save) }

// doubtSpend follows a spend that failed, and so will not run. The store may have
// applied it and lost the reply, and would then have the call as running for good.
func (g *Gate) doubtSpend(id string, failure error) {
	if errors.Is(failure, errStale) {
		return
	}
	g.owe("spend "+id, func() error {
		req, err := g.store.Request(context.Background(), id)
		if errors.Is(err, ErrNotFound) || err == nil && (req.Outcome != Running || req.Caller != g.instance) {
			return nil
		}
		if err != nil {
			return err
		}
		return g.finishRequest(req, outcomeRecord(id, req.Call, NotRun, unrecorded(failure).Error()))
	})
}

// saveOwedFor returns nil once the store no longer lags behind this gate on a request.
func (g *Gate) saveOwedFor(id string) error {
	save, owed := g.unsaved.Load(id)
	if !owed {
		return nil
	}
	// After a conflict, what another gate saved meanwhile stands.
	if err := (*save.(*func() error))(); err != nil && !errors.Is(err, ErrConflict) {
		return err
	}
	g.unsaved.CompareAndDelete(id, save)
	return nil
}

func (g *Gate) saveOwed() (err error) {
	g.unsaved.Range(func(id, _ any) bool {
		err = g.saveOwedFor(id.(string))
		return err == nil
	})
	return err
}
