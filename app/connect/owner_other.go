//go:build !unix

package connect

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
