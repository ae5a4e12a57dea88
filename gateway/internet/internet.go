// Package internet tells the public internet from this machine and its networks,
// for whatever dials an address that an agent or a client chose.
package internet

import (
	"net/netip"
	"slices"
)

// Plain returns address without its zone, or the IPv4 address that it stands for.
func Plain(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	if within(address, "64:ff9b::/96") { // NAT64
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

// IsPublic reports whether address lies out on the internet.
func IsPublic(address netip.Addr) bool {
	if address = Plain(address); address.Is6() {
		return within(address, "2000::/3") && !within(address, "2001::/23", "2002::/16")
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !within(address,
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"168.63.129.16/32", // Azure's services for its own machines
	)
}

func within(address netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}
