package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// What a [Record] reports. A request that ends is recorded under its [Status].
const (
	RecordAllowed  = "allowed"  // policy or a grant released the call
	RecordBlocked  = "blocked"  // policy or a limit refused it
	RecordHeld     = "held"     // it became a request
	RecordSpent    = "spent"    // its approval released it
	RecordFinished = "finished" // its outcome is known
	RecordGranted  = "granted"
	RecordRevoked  = "revoked"
	RecordPaused   = "paused"
	RecordResumed  = "resumed"
)

// A Record is one fact in the audit log. Nothing in it is secret.
type Record struct {
	Time  time.Time `json:"time"`
	Event string    `json:"event"`
	// ID names the call or grant, and links the records about it.
	ID      string `json:"id,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Tool    string `json:"tool,omitzero"`
	Session string `json:"session,omitzero"`
	Dir     string `json:"dir,omitzero"`
	Project string `json:"project,omitzero"`
	// Args is a redacted excerpt; Cut reports that it leaves something out.
	Args json.RawMessage `json:"args,omitzero"`
	Cut  bool            `json:"cut,omitzero"`
	// Digest is the SHA-256 of the whole, true arguments.
	Digest string `json:"digest,omitzero"`
	// Rule or By says what decided. A grant's rule is "grant" and its id.
	Rule    string   `json:"rule,omitzero"`
	By      Approver `json:"by,omitzero"`
	Reason  string   `json:"reason,omitzero"`
	Outcome Outcome  `json:"outcome,omitzero"`
	// Gate names the gate that holds the lease on a released call.
	Gate string `json:"gate,omitzero"`
}

// An Entry is a record as the log holds it.
type Entry struct {
	Seq int64 // from 1, without gaps
	// Body is the record as JSON. The hash covers these very bytes, so records
	// can gain fields without breaking old chains.
	Body []byte
	Hash []byte // SHA-256 of the previous hash, Seq (8 bytes, big-endian) and Body
	// Previous is the previous hash. It is set only on the oldest entry of a store
	// that drops old ones, as [MemoryStore] does.
	Previous []byte
}

// Record decodes the entry.
func (e Entry) Record() (Record, error) {
	var record Record
	if err := jsonv2.Unmarshal(e.Body, &record); err != nil {
		return record, fmt.Errorf("audit entry %d: %w", e.Seq, err)
	}
	return record, nil
}

// Heading returns the record's time and event without decoding the rest, for
// scans of a long log. Both are zero if the entry is damaged.
func (e Entry) Heading() (at time.Time, event string) {
	// They are Record's first two fields, and neither has escapes.
	stamp, rest, _ := bytes.Cut(bytes.TrimPrefix(e.Body, []byte(`{"time":"`)), []byte(`","event":"`))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	if at.UnmarshalText(stamp) != nil {
		return time.Time{}, ""
	}
	return at, string(name)
}

func (e Entry) next(body []byte) Entry {
	hash := sha256.New()
	hash.Write(e.Hash)
	hash.Write(binary.BigEndian.AppendUint64(nil, uint64(e.Seq+1)))
	hash.Write(body)
	return Entry{Seq: e.Seq + 1, Body: body, Hash: hash.Sum(nil)}
}

// Chain returns the entries that a [Store] appends after head, which is the zero
// Entry for an empty log.
func Chain(head Entry, records []Record) ([]Entry, error) {
	entries := make([]Entry, len(records))
	for i := range records {
		body, err := records[i].encode()
		if err != nil {
			return nil, fmt.Errorf("encode audit record: %w", err)
		}
		head = head.next(body)
		entries[i] = head
	}
	return entries, nil
}

// Verify checks the whole hash chain and returns the last sound entry.
func Verify(ctx context.Context, store Store) (Entry, error) {
	var head Entry
	for entry, err := range store.Log(ctx, LogQuery{}) {
		if err != nil {
			return head, err
		}
		if head.Seq == 0 && entry.Previous != nil {
			head = Entry{Seq: entry.Seq - 1, Hash: entry.Previous}
		}
		want := head.next(entry.Body)
		if entry.Seq != want.Seq {
			return head, fmt.Errorf("the audit log is broken: entry %d is missing", want.Seq)
		}
		if !bytes.Equal(entry.Hash, want.Hash) {
			return head, fmt.Errorf("the audit log is broken: entry %d was changed", entry.Seq)
		}
		head = want
	}
	return head, nil
}

// newRecord starts a record about a call, without its arguments.
func newRecord(event, id string, call Call) Record {
	return Record{Time: now(), Event: event, ID: id, Agent: call.Agent, Tool: call.Tool}
}

// verdictRecord is the first record about a call, and says all about it.
func (s *settings) verdictRecord(event, id string, call Call, verdict Verdict) Record {
	record := newRecord(event, id, call)
	record.Session, record.Dir, record.Project = call.Session, call.Dir, call.Project
	s.addArgs(&record, call.Args)
	record.Rule, record.Reason = verdict.Rule, s.redactor.keptBeside(call.Args, record.Args)(verdict.Reason)
	return record
}

func (s *settings) addArgs(record *Record, args []byte) {
	record.Args, record.Cut = s.redactor.Excerpt(args)
	record.Digest = digest(args)
}
