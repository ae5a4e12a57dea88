package memory

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

func resident() uint64 {
	var size, pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &pages) // without /proc, Go gives memory back at its own pace
	return pages * uint64(os.Getpagesize())
}

// unmapProgram lets go of the pages of the program's own file. Start-up touches
// every package, and Linux maps each touched page's neighbours too: tens of
// megabytes, most never used again. They stay in the page cache, from which those
// still in use come back.
func unmapProgram() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, m := range cleanMappings(string(smaps), reflect.ValueOf(unmapProgram).Pointer()) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // at worst they stay
	}
}

type mapping struct {
	start, end uintptr
	file       string // device and inode
	clean      bool   // read-only, and with no page that differs from the file, as a loader's or a debugger's would
}

// cleanMappings returns the clean mappings of the file that holds the address code.
func cleanMappings(smaps string, code uintptr) (clean []mapping) {
	var all []mapping
	var program string
	var readOnly bool
	for line := range strings.Lines(smaps) {
		var m mapping
		var access, offset, device, inode string
		if size, ok := strings.CutPrefix(line, "Anonymous:"); ok && all != nil {
			all[len(all)-1].clean = readOnly && strings.TrimSpace(size) == "0 kB"
		} else if size, ok := strings.CutPrefix(line, "Swap:"); ok && all != nil {
			all[len(all)-1].clean = all[len(all)-1].clean && strings.TrimSpace(size) == "0 kB"
		} else if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %s", &m.start, &m.end, &access, &offset, &device, &inode); err == nil {
			m.file, readOnly = device+" "+inode, inode != "0" && !strings.Contains(access, "w")
			if all = append(all, m); m.start <= code && code < m.end {
				program = m.file
			}
		}
	}
	for _, m := range all {
		if m.clean && m.file == program {
			clean = append(clean, m)
		}
	}
	return clean
}
