package host

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

// powerManager stands in for the desktop's, on a real bus.
type powerManager chan dbus.Sender

func (p powerManager) Inhibit(sender dbus.Sender, _, _ string) (uint32, *dbus.Error) {
	p <- sender
	return 1, nil
}

func startBus(t *testing.T) *dbus.Conn {
	dir := t.TempDir()
	address := "unix:path=" + filepath.Join(dir, "bus")
	config := `<busconfig><listen>` + address + `</listen><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`
	check(t, os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o600))
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--print-address", "--config-file", filepath.Join(dir, "conf"))
	output, err := daemon.StdoutPipe()
	check(t, err)
	check(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	_, err = bufio.NewReader(output).ReadString('\n')
	check(t, err)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
	bus, err := SessionBus()
	check(t, err)
	return bus
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeepAwakeHoldsItsConnectionUntilReleased(t *testing.T) {
	bus := startBus(t)
	if _, err := KeepAwake(); err == nil {
		t.Error("no error without a power manager")
	}
	manager := make(powerManager, 1)
	check(t, bus.Export(manager, "/org/freedesktop/PowerManagement/Inhibit", "org.freedesktop.PowerManagement.Inhibit"))
	_, err := bus.RequestName("org.freedesktop.PowerManagement", 0)
	check(t, err)

	release, err := KeepAwake()
	check(t, err)
	holder := string(<-manager)
	holding := func() (present bool) {
		check(t, Call(bus.BusObject(), "org.freedesktop.DBus.NameHasOwner", holder).Store(&present))
		return present
	}
	if !holding() {
		t.Error("the inhibition ended at once")
	}
	release()
	for limit := time.Now().Add(30 * time.Second); holding(); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("the inhibition outlived its release")
		}
	}
}
