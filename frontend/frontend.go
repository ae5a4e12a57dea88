// Package frontend holds the built web app that the window and the dashboard show.
package frontend

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Assets returns the app's files, with index.html at the root.
func Assets() fs.FS {
	assets, err := fs.Sub(built, "dist")
	if err != nil {
		panic(err) // the name is a valid constant
	}
	return assets
}
