package server

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/app/server/quickhttp"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

const (
	// smallBodyBytes are never counted, so ordinary calls pass whatever else comes in.
	// A body that is counted must not be detached, since its share ends with the handler.
	smallBodyBytes = quickhttp.LargestDetached
	// largestBodyBytes is a call with the most generous of the envelopes.
	largestBodyBytes = gateway.MaxCallBytes + 1<<20
	// intakeBytes is a full queue, and room for four more of the largest calls.
	intakeBytes = gateway.MaxPendingBytes + 4*gateway.MaxCallBytes
	// growthFactor weighs a body of unknown length while it comes, since its buffer is copied as it grows.
	growthFactor = 3
	// silenceLimit is how long a client may stop in the middle of a large body.
	silenceLimit = 30 * time.Second
)

type intakeFull struct{}

func (intakeFull) Error() string {
	return fmt.Sprintf("the gate is busy with large calls, which together may take %d MiB; try again later", intakeBytes>>20)
}

func (intakeFull) Unwrap() error { return gateway.ErrBusy }

// An intake bounds the large bodies that agents have in the gate's memory. A route
// learns of a refusal as an error from the body, and answers in its own form.
type intake struct{ taken atomic.Int64 }

func (in *intake) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 || r.ContentLength > smallBodyBytes {
			body := &countedBody{ReadCloser: r.Body, intake: in, conn: http.NewResponseController(w), declared: r.ContentLength}
			defer body.take(0)
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

type countedBody struct {
	io.ReadCloser
	intake                *intake
	conn                  *http.ResponseController
	declared, read, taken int64
}

func (b *countedBody) Read(into []byte) (int, error) {
	if b.declared > largestBodyBytes {
		return 0, &http.MaxBytesError{Limit: gateway.MaxCallBytes}
	}
	if b.read > smallBodyBytes {
		share := b.declared // all at once, so that many bodies do not each get halfway
		if share < 0 {
			share = growthFactor * b.read
		}
		if !b.take(share) {
			b.take(0)
			return 0, intakeFull{}
		}
		_ = b.conn.SetReadDeadline(time.Now().Add(silenceLimit))
		defer func() { _ = b.conn.SetReadDeadline(time.Time{}) }() // a held call's caller is silent
	} else {
		into = into[:min(int64(len(into)), smallBodyBytes+1-b.read)] // one read could bring all the rest
	}
	n, err := b.ReadCloser.Read(into)
	if b.read += int64(n); err != nil {
		b.take(min(b.taken, b.read))
	}
	return n, err
}

// take sets the body's share of the intake, and reports whether that fits.
func (b *countedBody) take(share int64) bool {
	more := share - b.taken
	b.taken = share
	return b.intake.taken.Add(more) <= intakeBytes || more <= 0
}

// forSomeAgent turns a stranger away unread, from a route that finds the agent's name in the body.
func (s *Server) forSomeAgent(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := s.authorizeToken(r, ""); err != nil && token.Hash(token.Bearer(r)) != s.config.Load().SharedAgentHash {
			mobileapi.WriteError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
