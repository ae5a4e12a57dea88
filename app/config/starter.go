package config

import (
	_ "embed"
	"errors"
	"os"

	"github.com/airlock/airlock/gateway/policy"
)

//go:embed starter.yaml
var starter string

// WriteStarter writes the starter config. It never replaces a file: it returns
// [os.ErrExist] instead.
func WriteStarter(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(starter + policy.Starter)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // half a policy is not the policy
	}
	return nil
}
