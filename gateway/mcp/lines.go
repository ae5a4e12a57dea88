package mcp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// maxLineBytes bounds a message from an upstream. It is above a call's limit,
// since a result often holds its data twice, or in base64.
const maxLineBytes = 64 << 20

var errLongLine = fmt.Errorf("a message is over the limit of %d MiB", maxLineBytes>>20)

func newLineReader(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, 64<<10) }

// readLine returns the next line, which the caller may keep. After [errLongLine]
// the reader is still inside that line.
func readLine(r *bufio.Reader) ([]byte, error) {
	var parts [][]byte
	for size := 0; size <= maxLineBytes; {
		part, err := r.ReadSlice('\n')
		if err != bufio.ErrBufferFull { //nolint:errorlint // bufio does not wrap it
			return bytes.Join(append(parts, part), nil), err
		}
		parts, size = append(parts, bytes.Clone(part)), size+len(part)
	}
	return nil, errLongLine
}
