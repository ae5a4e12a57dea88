package internet

import (
	"net/netip"
	"strings"
	"testing"
)

func TestPublicAddresses(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "203.0.113.7 ::ffff:203.0.113.7 2001:db8::1 64:ff9b::cb00:7107",
		false: "127.0.0.2 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 ::1 :: fe80::1%eth0 fd7a:115c:a1e0::1 ::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) = %t", address, !want)
			}
		}
	}
}
