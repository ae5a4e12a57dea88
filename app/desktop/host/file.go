package host

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// ReplaceFile writes a private file whole or not at all.
func ReplaceFile(path string, content io.Reader) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".airlock-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
