package gateway

import (
	"errors"
	"time"
)

// Why a call may not run. The messages of the errors that wrap these are
// written for the agent to read.
var (
	ErrInvalid   = errors.New("invalid call")
	ErrBlocked   = errors.New("blocked by policy")
	ErrDenied    = errors.New("denied by the approver")
	ErrExpired   = errors.New("timed out waiting for approval")
	ErrCancelled = errors.New("cancelled before it ran")
	ErrSpent     = errors.New("this approval was already used")
	ErrPending   = errors.New("still waiting for approval")
	ErrBusy      = errors.New("too many calls are waiting for approval")
	ErrClosed    = errors.New("the gate is shutting down")
)

// Why a decision or a lookup fails.
var (
	ErrNotFound    = errors.New("not found")
	ErrResolved    = errors.New("the request has already ended")
	ErrBadDecision = errors.New("invalid decision")
)

// A PendingError says that [Patience] ran out. It wraps [ErrPending].
type PendingError struct {
	ID string
	// ExpiresAt is zero if the request waits without limit.
	ExpiresAt time.Time
}

func (e *PendingError) Error() string { return ErrPending.Error() }

func (e *PendingError) Unwrap() error { return ErrPending }
