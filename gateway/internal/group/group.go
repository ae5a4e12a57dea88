// Package group starts a program so that all it starts in turn can be ended with
// it, and ends when this process does, however that happens.
package group
