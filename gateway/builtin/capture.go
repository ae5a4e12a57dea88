package builtin

import "fmt"

// keptBytes is how much of each end of an output is kept.
const keptBytes = 128 << 10

// A capture keeps the start and the end of an output, where errors tend to be.
type capture struct {
	head, tail []byte
	total      int64
}

func (c *capture) Write(data []byte) (int, error) {
	c.total += int64(len(data))
	room := min(keptBytes-len(c.head), len(data))
	c.head, c.tail = append(c.head, data[:room]...), append(c.tail, data[room:]...)
	if len(c.tail) > 2*keptBytes {
		c.tail = append(c.tail[:0], c.lastBytes()...)
	}
	return len(data), nil
}

func (c *capture) lastBytes() []byte { return c.tail[max(len(c.tail)-keptBytes, 0):] }

// cut is how many bytes are left out.
func (c *capture) cut() int64 { return max(c.total-2*keptBytes, 0) }

func (c *capture) String() string {
	if c.cut() == 0 {
		return string(c.head) + string(c.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, c.cut(), c.lastBytes())
}
