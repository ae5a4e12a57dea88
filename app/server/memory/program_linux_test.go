package memory

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestOnlyTheProgramsUnchangedPagesAreLetGo(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7   /opt/my tools/airlock (deleted)
Anonymous:             0 kB
Swap:                  0 kB
2000-3000 r--p 00001000 fe:00 7   /opt/my tools/airlock (deleted)
Anonymous:             0 kB
Swap:                  0 kB
3000-4000 r--p 00002000 fe:00 7   relocated
Anonymous:             4 kB
Swap:                  0 kB
4000-5000 r--p 00003000 fe:00 7   relocated and swapped out
Anonymous:             0 kB
Swap:                  4 kB
5000-6000 rw-p 00004000 fe:00 7   variables
Anonymous:             0 kB
Swap:                  0 kB
6000-7000 r-xp 00000000 fe:00 8   another file
Anonymous:             0 kB
Swap:                  0 kB
`
	var starts []uintptr
	for _, m := range cleanMappings(smaps, 0x1800) {
		starts = append(starts, m.start)
	}
	if !slices.Equal(starts, []uintptr{0x1000, 0x2000}) {
		t.Errorf("the clean mappings start at %x", starts)
	}
}

func TestUnmappingShrinksThisProcess(t *testing.T) {
	filePages := func() int {
		statm, _ := os.ReadFile("/proc/self/statm")
		pages, _ := strconv.Atoi(strings.Fields(string(statm))[2])
		return pages
	}
	before := filePages()
	if unmapProgram(); filePages() >= before {
		t.Errorf("it has %d pages of files, and had %d", filePages(), before)
	}
}
