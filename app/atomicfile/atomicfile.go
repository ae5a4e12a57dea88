// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace puts content at path. The file is private, unless like is an older one
// whose owner and mode it is to keep.
func Replace(path string, content io.Reader, like fs.FileInfo) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".airlock-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if like != nil {
		keepOwner(file, like)
		err = file.Chmod(like.Mode().Perm())
	}
	if err := errors.Join(err, Fill(file, content)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Fill writes content to a new file, syncs it and closes it.
func Fill(file *os.File, content io.Reader) error {
	_, err := io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
