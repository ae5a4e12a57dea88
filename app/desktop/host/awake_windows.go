package host

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// KeepAwake stops the machine from idling to sleep until release is called or
// the process ends. The screen may still lock.
func KeepAwake() (release func(), err error) {
	const continuous, systemRequired = 0x80000000, 0x1
	setState := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
	if err := setState.Find(); err != nil {
		return nil, err
	}
	released := make(chan struct{})
	go func() {
		// The state belongs to the thread that set it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_, _, _ = setState.Call(continuous | systemRequired)
		<-released
		_, _, _ = setState.Call(continuous)
	}()
	return func() { close(released) }, nil
}
