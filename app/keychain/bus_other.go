//go:build !linux

package keychain

func forbidNewBus() {}
