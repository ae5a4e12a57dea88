//go:build unix

package hook

import (
	"os"

	"golang.org/x/sys/unix"
)

func hungUp(pipe *os.File) bool {
	polled := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
