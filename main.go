// Airlock is a human-approval gate for AI agents. Built with no tags this is
// airlock, the commands and the headless gate; with Wails' tags it is
// airlock-desktop, the menu-bar app.
package main

import (
	"os"

	"github.com/airlock/airlock/app"
)

func main() { os.Exit(app.Main()) }
