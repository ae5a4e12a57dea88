package host

import (
	"os"
	"os/exec"
	"strconv"
)

// KeepAwake stops the machine from idling to sleep until release is called or
// the process ends. The screen may still lock.
func KeepAwake() (release func(), err error) {
	caffeinate := exec.Command("/usr/bin/caffeinate", "-i", "-w", strconv.Itoa(os.Getpid()))
	caffeinate.Env = []string{}
	if err := caffeinate.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = caffeinate.Process.Kill() // fails only if it has already ended
		_ = caffeinate.Wait()
	}, nil
}
