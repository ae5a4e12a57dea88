package hook

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func hungUp(pipe *os.File) bool {
	const filePipeLocalInformation, filePipeClosingState = 24, 4
	// This is FILE_PIPE_LOCAL_INFORMATION.
	var info struct {
		_              [8]uint32
		namedPipeState uint32
		_              uint32
	}
	err := windows.NtQueryInformationFile(windows.Handle(pipe.Fd()), new(windows.IO_STATUS_BLOCK),
		(*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), filePipeLocalInformation)
	return err == nil && info.namedPipeState == filePipeClosingState
}
