package connect

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/airlock/airlock/app/atomicfile"
)

// read returns a client's settings file, and nil if there is none.
func (c Client) read() ([]byte, error) {
	if c.dir() == "" {
		return nil, c.homeless()
	}
	return readIfThere(c.path())
}

func (c Client) homeless() error {
	return errors.New("cannot find " + c.Name + "'s settings, since HOME is not set")
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// settingsAt returns a file that is only to be read, or nil if it is missing or does not parse.
func settingsAt(path string) *document {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	doc, _ := parseDocument(data)
	return doc
}

// settingAt returns a member of such a file, or with no key all of it.
func settingAt(path string, key ...string) *hujson.Value {
	if doc := settingsAt(path); doc != nil {
		return member(&doc.root, key...)
	}
	return nil
}

func (c Client) load() (*document, error) {
	data, err := c.read()
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(data)
	return doc, c.unusable(err)
}

func (c Client) unusable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use %s: %w", c.path(), err)
}

// write changes the settings from before to after, and returns where before was kept.
func (c Client) write(before, after []byte) (backup string, err error) {
	if err = writable(c.path()); err == nil && before != nil {
		backup, err = c.backUp(before)
	}
	if err != nil {
		return "", err
	}
	return backup, swap(c.path(), before, after)
}

func writable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable first", follow(path))
	}
	return nil
}

// swap changes a file from before to after. Nil stands for no file. It changes
// nothing if the file is no longer before.
func swap(path string, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	if now, err := readIfThere(path); err != nil || !bytes.Equal(now, before) {
		return errors.Join(err, fmt.Errorf("%s changed meanwhile; try again", path))
	}
	target := follow(path)
	if after == nil {
		return os.Remove(target)
	}
	if err := errors.Join(writable(target), os.MkdirAll(filepath.Dir(target), 0o700)); err != nil {
		return err
	}
	info, _ := os.Stat(target)
	return atomicfile.Replace(target, bytes.NewReader(after), info)
}

// follow returns the file that a link leads to, even if that does not exist yet.
func follow(path string) string {
	for range 40 {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		path = link
	}
	return path
}

func (c Client) backupPath(n int) string { return fmt.Sprintf("%s.airlock-%d.bak", c.path(), n) }

func (c Client) backUp(data []byte) (string, error) {
	for n := 1; ; n++ {
		path := c.backupPath(n)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, atomicfile.Fill(file, bytes.NewReader(data))
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if kept, err := os.ReadFile(path); err == nil && bytes.Equal(kept, data) {
			return path, nil
		}
	}
}

// backups returns the contents of the backups, newest first.
func (c Client) backups() (all [][]byte) {
	for n := 1; ; n++ {
		data, err := os.ReadFile(c.backupPath(n))
		if err != nil {
			return all
		}
		all = append([][]byte{data}, all...)
	}
}
