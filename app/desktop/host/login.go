package host

import (
	"crypto/sha256"
	"fmt"
)

// A LoginItem starts the app when the person logs in.
type LoginItem struct {
	// Home tells one home's item from another's.
	Home string
	// Command is the program's absolute path, and its arguments.
	Command []string
}

func (l LoginItem) name() string {
	return fmt.Sprintf("airlock-%.4x", sha256.Sum256([]byte(l.Home)))
}
