//go:build !unix

package hook

import "os"

func hungUp(*os.File) bool { return false }
