package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrBroken is wrapped by the errors that say what is wrong with the audit log.
var ErrBroken = errors.New("the audit log is broken")

// A Head names an entry, and through its hash all that came before. Kept outside
// the store, it shows later that none of those has changed. Its text is NUMBER:HASH.
type Head struct {
	Seq  int64
	Hash [sha256.Size]byte
}

// Head returns the head of a log that ends with the entry.
func (e Entry) Head() Head {
	head := Head{Seq: e.Seq}
	copy(head.Hash[:], e.Hash)
	return head
}

// Entry returns as much of the entry as [Chain] needs.
func (h Head) Entry() Entry {
	if h.Seq == 0 {
		return Entry{}
	}
	return Entry{Seq: h.Seq, Hash: h.Hash[:]}
}

func (h Head) String() string { return fmt.Sprintf("%d:%x", h.Seq, h.Hash) }

// MarshalText implements [encoding.TextMarshaler].
func (h Head) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Head) UnmarshalText(text []byte) error {
	number, digits, _ := strings.Cut(string(text), ":")
	seq, badNumber := strconv.ParseInt(number, 10, 64)
	hash, badHash := hex.DecodeString(digits)
	if badNumber != nil || seq < 1 || badHash != nil || len(hash) != sha256.Size {
		return errors.New("a head is an entry's number, a colon and its hash of 64 hex digits")
	}
	*h = Head{Seq: seq, Hash: [sha256.Size]byte(hash)}
	return nil
}

// Verify checks the whole hash chain, and that it passes through those of the
// heads that [LogStart] has not passed. It returns the last sound entry.
func Verify(ctx context.Context, store Store, heads ...Head) (Entry, error) {
	return VerifyAfter(ctx, store, Head{}, heads...)
}

// VerifyAfter is [Verify] for the log from one head on.
func VerifyAfter(ctx context.Context, store Store, from Head, heads ...Head) (Entry, error) {
	for {
		start, err := LogStart(ctx, store)
		if err != nil {
			return Entry{}, err
		}
		last, err := walkChain(ctx, store, start, from, append([]Head{from}, heads...))
		if errors.Is(err, ErrBroken) {
			if moved, failed := LogStart(ctx, store); failed != nil {
				return last, failed
			} else if moved != start {
				continue // a trim overtook the walk
			}
		}
		return last, err
	}
}

func walkChain(ctx context.Context, store Store, start, from Head, heads []Head) (Entry, error) {
	last, span, untold := start.Entry(), LogQuery{}, start.Seq
	if from.Seq > start.Seq {
		last, span.After, untold = Entry{Seq: from.Seq - 1}, from.Seq-1, 0
	}
	if err := checkHeads(start, heads); err != nil {
		return last, err
	}
	for entry, err := range store.Log(ctx, span) {
		switch {
		case err != nil:
			return last, err
		case entry.Seq <= last.Seq:
			return last, broken("entry %d lies before its start", entry.Seq)
		case entry.Seq > last.Seq+1:
			return last, broken("entry %d is missing", last.Seq+1)
		case entry.Seq > from.Seq && !bytes.Equal(entry.Hash, last.Next(entry.Body).Hash):
			return last, broken("entry %d was changed", entry.Seq)
		}
		if err := checkHeads(entry.Head(), heads); err != nil {
			return last, err
		}
		if last = entry; untold > 0 && entry.trimsThrough() >= untold {
			untold = 0
		}
	}
	for _, head := range heads {
		if head.Seq > last.Seq {
			return last, broken("it once reached entry %d, and has been cut short or replaced", head.Seq)
		}
	}
	if untold > 0 {
		return last, broken("the entries up to %d are missing, and it records no such trim", untold)
	}
	return last, nil
}

func checkHeads(found Head, heads []Head) error {
	for _, head := range heads {
		if head.Seq == found.Seq && head != found {
			return broken("entry %d is not what it once was, so the log has been cut short, rewritten or replaced", head.Seq)
		}
	}
	return nil
}

func broken(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBroken, fmt.Sprintf(format, args...))
}
