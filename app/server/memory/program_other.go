//go:build !linux

package memory

func unmapProgram() {}

// resident leaves out the program's file and SQLite's memory.
func resident() uint64 {
	return sum("/memory/classes/total:bytes") - sum("/memory/classes/heap/released:bytes")
}
