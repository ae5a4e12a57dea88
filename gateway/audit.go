package gateway

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	RecordTrimmed  = "trimmed" // the entries up to the number in its ID go
	RecordClock    = "clock"   // see [Expired]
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
	Seq int64 // from 1, or from after [LogStart], without gaps
	// Body is the record as JSON. The hash covers these very bytes, so records
	// can gain fields without breaking old chains.
	Body []byte
	Hash []byte // SHA-256 of the previous hash, Seq (8 bytes, big-endian) and Body
}

// Record decodes the entry.
func (e Entry) Record() (Record, error) {
	var record Record
	if err := jsonv2.Unmarshal(e.Body, &record); err != nil {
		return record, fmt.Errorf("audit entry %d: %w", e.Seq, err)
	}
	return record, nil
}

// Time returns the record's time without decoding the rest, for scans of a long
// log. It is zero if the entry is damaged.
func (e Entry) Time() (at time.Time) {
	if stamp, _ := e.heading(); at.UnmarshalText(stamp) != nil {
		return time.Time{}
	}
	return at
}

// Event does the same for the record's event.
func (e Entry) Event() string {
	_, event := e.heading()
	return string(event)
}

// ID does the same for the record's id.
func (e Entry) ID() string { return e.text(`,"id":`) }

// Agent does the same for the record's agent.
func (e Entry) Agent() string { return e.text(`,"agent":`) }

// Tool does the same for the record's tool.
func (e Entry) Tool() string { return e.text(`,"tool":`) }

// text returns a field that comes before the arguments, which may have one of the same name.
func (e Entry) text(key string) (value string) {
	before, rest, found := bytes.Cut(e.Body, []byte(key))
	if !found || bytes.Contains(before, []byte(`,"args":`)) {
		return ""
	}
	if plain, _, _ := bytes.Cut(bytes.TrimPrefix(rest, []byte(`"`)), []byte(`"`)); !bytes.ContainsRune(plain, '\\') {
		return string(plain)
	}
	_ = jsonv2.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(rest)), &value) // a damaged one is empty
	return value
}

// heading returns Record's first two fields, neither of which has escapes.
func (e Entry) heading() (stamp, event []byte) {
	stamp, rest, _ := bytes.Cut(bytes.TrimPrefix(e.Body, []byte(`{"time":"`)), []byte(`"`))
	event, _, _ = bytes.Cut(bytes.TrimPrefix(rest, []byte(`,"event":"`)), []byte(`"`))
	return stamp, event
}

// Next returns the entry that follows e, for a record's JSON.
func (e Entry) Next(body []byte) Entry {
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
		body, err := records[i].AppendJSON(make([]byte, 0, 1024))
		if err != nil {
			return nil, fmt.Errorf("encode audit record: %w", err)
		}
		head = head.Next(bytes.Clone(body))
		entries[i] = head
	}
	return entries, nil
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
