package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/witness"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/outline"
	"github.com/airlock/airlock/mobileapi"
)

const (
	headInterval  = 10 * time.Second
	lastHeadLimit = 3 * time.Second
	trimInterval  = time.Hour
)

// BrokenLogAdvice is the way on from [gateway.ErrBroken].
const BrokenLogAdvice = "If you restored a backup or moved the database away, run `airlock audit accept`. Otherwise someone has tampered with it: keep a copy first"

// WithLog lets use work on the log of the store that [OpenStore] opens.
func WithLog(ctx context.Context, h home.Home, configPath string, use func(witness.Witness) error) error {
	redisURL, err := redisInUse(h, configPath)
	if err != nil {
		return err
	}
	store, err := openStore(ctx, h, redisURL)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(witnessOf(h, store, redisURL))
}

// witnessOf gives each store a file of its own, so that a gate can go from one to another.
func witnessOf(h home.Home, store Store, redisURL string) witness.Witness {
	if redisURL == "" {
		return witness.Witness{Store: store, Path: h.AuditHead("")}
	}
	address, _ := url.Parse(redisURL) // the store has parsed it
	place := sha256.Sum256([]byte(address.Host + address.Path + address.Query().Get("db")))
	return witness.Witness{Store: store, Path: h.AuditHead(fmt.Sprintf("-redis-%x", place[:4])), Shared: true}
}

// keepLog looks after the audit log while the gate runs, and records its head once more at the end.
func (s *Server) keepLog() {
	log := witnessOf(s.home, s.store, s.config.Load().RedisURL)
	s.undo = append(s.undo, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), lastHeadLimit)
		defer cancel()
		if _, err := log.Record(ctx); err != nil && s.logProblem.Load() == nil {
			s.log.Error("could not record the audit log's head", "error", err)
		}
		return nil
	})

	var recorded gateway.Head
	s.tendLog("record the audit log's head and outline", func(ctx context.Context) error {
		last, err := gateway.LastEntry(ctx, s.store)
		if err != nil || last.Head() == recorded && s.logProblem.Load() == nil {
			return err
		}
		if recorded, err = log.Record(ctx); err != nil {
			return err
		}
		if s.logProblem.Swap(nil) != nil {
			s.api.Changed("health")
		}
		return outline.Update(ctx, s.store)
	})

	var kept time.Duration
	var trimmed time.Time
	s.tendLog("trim the audit log", func(ctx context.Context) error {
		keep := s.config.Load().Retention
		if keep == 0 || keep == kept && time.Since(trimmed).Abs() < trimInterval {
			return nil
		}
		kept, trimmed = keep, time.Now().Round(0) // by the wall clock, which goes on while a laptop sleeps
		return log.Trim(ctx, keep)
	})
}

// tendLog does a chore now and at intervals, and reports a failure when it begins.
func (s *Server) tendLog(doing string, chore func(context.Context) error) {
	s.workers.Go(func() {
		ticker := time.NewTicker(headInterval)
		defer ticker.Stop()
		for failing := false; s.running.Err() == nil; {
			err := chore(s.running)
			if errors.Is(err, gateway.ErrBroken) {
				s.announceBrokenLog(err.Error())
			} else if err != nil && !failing && s.running.Err() == nil {
				s.log.Error("could not "+doing, "error", err)
			}
			failing = err != nil
			select {
			case <-s.running.Done():
			case <-ticker.C:
			}
		}
	})
}

func (s *Server) announceBrokenLog(problem string) {
	problem += ".\n" + BrokenLogAdvice + "."
	if s.logProblem.Swap(&problem) == nil {
		s.log.Error("the audit log cannot be trusted", "error", problem)
		s.api.Announce(mobileapi.Activity{Kind: "notification", Severity: "error", Title: "The audit log cannot be trusted", Body: problem})
		s.api.Changed("health")
	}
}
