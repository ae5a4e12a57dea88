package mobileapi

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowClientIsServedUntilItStopsReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, client := net.Pipe()
		go func() {
			for range 20 {
				time.Sleep(stallLimit - time.Second)
				_, _ = client.Read(make([]byte, 1))
			}
		}()
		if written, err := (stallConn{gate}).Write(make([]byte, 100)); written != 20 || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("wrote %d bytes: %v", written, err)
		}
	})
}
