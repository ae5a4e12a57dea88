//go:build darwin && !cgo

package tray

import "errors"

// Tray is a stand-in that lets the rest of the macOS app be type-checked without Apple's SDK.
type Tray struct{}

// Start always fails.
func Start(func(Choice)) (*Tray, error) { return nil, errors.New("the menu bar needs cgo") }

// Draw does nothing.
func (*Tray) Draw(View) {}

// Visible reports false.
func (*Tray) Visible() bool { return false }

// Remove does nothing.
func (*Tray) Remove() {}
