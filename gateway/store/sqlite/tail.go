package sqlite

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	// tailDelay is how long records stay in the tail, gathering for one transaction.
	tailDelay    = 100 * time.Millisecond
	maxTailBytes = 8 << 20
)

// A tail is the file that takes commits of records alone, one write each, until
// they are moved into the database. Like SQLite's own log, it survives a crash.
//
// Each commit is a frame: a CRC-32 of the rest (4 bytes), the length of its records
// (4), its number (8), and each record's JSON on a line. The integers are big-endian.
type tail struct {
	file *os.File
	move *time.Timer

	mu      sync.Mutex // guards the rest
	size    int64
	number  uint64 // of the last frame
	unmoved []byte // the frames that this store has yet to move
	seq     int64  // the least that the last record's number in the log can be
	stuck   bool   // the last move failed
}

const (
	frameHead = 16
	frameRoom = 1 << 10 // enough for a usual record
)

// add reports whether it has committed the records. If not, the database must.
func (t *tail) add(records []gateway.Record) (seq int64, added bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stuck || t.size > maxTailBytes {
		return 0, false
	}
	start := len(t.unmoved)
	if cap(t.unmoved)-start < frameRoom*len(records) {
		t.unmoved = slices.Grow(t.unmoved, start+frameRoom*len(records)) // append would grow it by only a quarter
	}
	frames, err := appendFrame(t.unmoved, t.number+1, records)
	if err == nil {
		_, err = t.file.WriteAt(frames[start:], t.size) // part of a frame counts for nothing
	}
	if err != nil {
		return 0, false
	}
	if start == 0 {
		t.move.Reset(tailDelay)
	}
	t.unmoved, t.size = frames, t.size+int64(len(frames)-start)
	t.number++
	t.seq += int64(len(records))
	return t.seq, true
}

// waiting returns the frames to move.
func (t *tail) waiting() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unmoved
}

// moved drops frames that [tail.waiting] returned, which the log now has by entry seq.
func (t *tail) moved(frames []byte, seq int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unmoved, t.seq, t.stuck = t.unmoved[len(frames):], max(t.seq, seq), false
	if len(t.unmoved) > 0 {
		t.move.Reset(tailDelay)
	} else if t.size > 0 && t.file.Truncate(0) == nil {
		t.unmoved, t.size = nil, 0
	}
}

func (t *tail) stick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stuck = true
}

func appendFrame(out []byte, number uint64, records []gateway.Record) (_ []byte, err error) {
	start := len(out)
	out = append(out, make([]byte, frameHead)...)
	for i := range records {
		if out, err = records[i].AppendJSON(out); err != nil {
			return nil, err
		}
		out = append(out, '\n')
	}
	frame := out[start:]
	binary.BigEndian.PutUint32(frame[4:], uint32(len(frame)-frameHead))
	binary.BigEndian.PutUint64(frame[8:], number)
	binary.BigEndian.PutUint32(frame, crc32.ChecksumIEEE(frame[4:]))
	return out, nil
}

// framesIn yields each frame's number and lines, up to the first that is torn or out of
// turn, as when the file was begun again while another process read it.
func framesIn(data []byte) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for last := uint64(0); len(data) >= frameHead; {
			end, number := frameHead+int64(binary.BigEndian.Uint32(data[4:])), binary.BigEndian.Uint64(data[8:])
			if end > int64(len(data)) || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:end]) || last != 0 && number != last+1 {
				return
			}
			if !yield(number, data[frameHead:end]) {
				return
			}
			data, last = data[end:], number
		}
	}
}

// entriesAfter chains the records of the frames numbered above moved, and returns the last such number.
func entriesAfter(head gateway.Entry, frames []byte, moved uint64) (entries []gateway.Entry, last uint64) {
	for number, lines := range framesIn(frames) {
		if number <= moved {
			continue
		}
		for line := range bytes.Lines(lines) {
			head = head.Next(line[:len(line)-1])
			entries = append(entries, head)
		}
		last = number
	}
	return entries, last
}
