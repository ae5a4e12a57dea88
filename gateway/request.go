package gateway

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// A Status says where a request stands. Every status but Pending is final.
type Status string

// The statuses of a request.
const (
	Pending   Status = "pending"
	Approved  Status = "approved"
	Denied    Status = "denied"
	TimedOut  Status = "timeout"
	Cancelled Status = "cancelled"
	// Allowed is a proposal that needed no person. Approvers never see it.
	Allowed Status = "allowed"
)

// An Outcome says what became of an allowed or approved call.
type Outcome string

// The outcomes. An approval that nobody has claimed yet has none.
const (
	Running   Outcome = "running"
	Succeeded Outcome = "success"
	Failed    Outcome = "error"
	Released  Outcome = "released" // handed to an executor that does not report back
	Unknown   Outcome = "unknown"  // its gate stopped while it ran
	NotRun    Outcome = "not_run"  // its caller left, policy changed, or nobody claimed it
)

// A Request is a call held for a person.
//
// While it is [Request.Open] it has the true arguments, and afterwards only a
// redacted excerpt. Treat its slices as read-only.
type Request struct {
	ID string `json:"id"`
	// Code is a short name for approvers to type. Never show it to an agent.
	Code string `json:"code"`
	Call Call   `json:"call"`
	// Fingerprint is the call's, from when it had its true arguments.
	Fingerprint string  `json:"fingerprint"`
	Verdict     Verdict `json:"verdict"`
	Status      Status  `json:"status"`

	CreatedAt time.Time `json:"createdAt"`
	// ExpiresAt is zero if the request waits without limit.
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	ResolvedAt time.Time `json:"resolvedAt,omitzero"`

	Decision Decision `json:"decision,omitzero"`
	// EditRules are the rules that the edit tripped when it was approved.
	EditRules []string `json:"editRules,omitempty"`
	Outcome   Outcome  `json:"outcome,omitzero"`
	// Error explains an outcome other than success.
	Error string `json:"error,omitzero"`
	// Cut reports that the excerpt leaves part of the arguments out.
	Cut bool `json:"cut,omitzero"`

	// Caller names the running gate on which the call waits, if any.
	Caller string `json:"caller,omitzero"`
	// Version counts the times that the request was saved.
	Version int `json:"version"`
}

// Open reports whether the call may still run: it is pending, or approved and unspent.
func (r *Request) Open() bool {
	return r.Status == Pending || (r.Status == Approved || r.Status == Allowed) && r.Outcome == ""
}

// ended reports whether the call has run, or never will.
func (r *Request) ended() bool { return !r.Open() && r.Outcome != Running }

// InHistory reports whether it was held, and has been resolved.
func (r *Request) InHistory() bool { return r.Status != Pending && r.Status != Allowed }

// approvedCall is the call with the approver's edit, if there was one.
func (r *Request) approvedCall() Call {
	if r.Decision.Args != nil {
		return r.Call.withArgs(r.Decision.Args)
	}
	return r.Call
}

// deadline is when an open request times out or its approval lapses.
func (r *Request) deadline() time.Time {
	if r.Status != Pending {
		return r.ResolvedAt.Add(claimWindow)
	}
	return r.ExpiresAt
}

func (r *Request) overdue() bool {
	if r.Status != Pending {
		return isOver(r.ResolvedAt, r.deadline())
	}
	return isOver(r.CreatedAt, r.deadline())
}

// refusal says why a request that is no longer open cannot run.
func (r *Request) refusal() error {
	switch {
	case r.Status == Denied && r.Decision.Reason != "":
		return fmt.Errorf("%w: %s", ErrDenied, r.Decision.Reason)
	case r.Status == Denied:
		return ErrDenied
	case r.Status == TimedOut && r.ResolvedAt.Before(r.CreatedAt):
		return fmt.Errorf("%w: the clock was set back", ErrExpired)
	case r.Status == TimedOut:
		end := r.ExpiresAt
		if end.IsZero() || r.ResolvedAt.Before(end) { // its caller's deadline came first
			end = r.ResolvedAt
		}
		return fmt.Errorf("%w: nobody answered within %s", ErrExpired, end.Sub(r.CreatedAt).Round(100*time.Millisecond))
	case r.Status == Cancelled:
		return ErrCancelled
	case r.Outcome == NotRun:
		return fmt.Errorf("%w: %s", ErrCancelled, r.Error)
	default:
		return ErrSpent
	}
}

// A Decision is a person's answer. The zero value denies.
type Decision struct {
	Approve bool `json:"approve,omitzero"`
	// Args, with Approve, replaces the call's arguments.
	Args json.RawMessage `json:"args,omitzero"`
	// Reason goes to the agent with a denial.
	Reason string `json:"reason,omitzero"`
	// Answer, with Approve, is the reply to a [Question]. Empty means a plain yes.
	Answer string `json:"answer,omitzero"`
	// Remember, with Approve, also grants calls like this one.
	Remember *Remember `json:"remember,omitzero"`
	By       Approver  `json:"by"`
}

// An Approver is who decided, and from where.
type Approver struct {
	Name string `json:"name"`
	Via  string `json:"via,omitzero"`
}

func (a Approver) String() string {
	if a.Via == "" {
		return a.Name
	}
	return a.Name + " via " + a.Via
}

func newID() string {
	var id [16]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

func newCode() string { return rand.Text()[:8] }
