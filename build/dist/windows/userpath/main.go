//go:build windows

// Userpath adds a folder to the user's PATH, or removes it. The installer cannot
// do so itself: NSIS's strings hold 1,024 characters, and would lose a longer PATH.
//
//	userpath add|remove FOLDER
package main

import (
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/windows/registry"
)

func main() {
	if len(os.Args) != 3 || os.Args[1] != "add" && os.Args[1] != "remove" {
		log.Fatal("usage: userpath add|remove FOLDER")
	}
	if err := edit(os.Args[2], os.Args[1] == "add"); err != nil {
		log.Fatal(err)
	}
}

func edit(dir string, wanted bool) error {
	key, _, err := registry.CreateKey(registry.CURRENT_USER, "Environment", registry.QUERY_VALUE|registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	path, _, err := key.GetStringValue("Path")
	if err != nil && !errors.Is(err, registry.ErrNotExist) {
		return err
	}
	var dirs []string
	if path != "" {
		dirs = strings.Split(path, ";")
	}
	isDir := func(entry string) bool { return strings.EqualFold(entry, dir) }
	switch {
	case slices.ContainsFunc(dirs, isDir) == wanted:
		return nil
	case wanted:
		dirs = append(dirs, dir)
	default:
		dirs = slices.DeleteFunc(dirs, isDir)
	}
	return key.SetExpandStringValue("Path", strings.Join(dirs, ";"))
}
