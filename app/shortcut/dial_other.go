//go:build !unix

package shortcut

import (
	"errors"
	"os"
)

func dial(string) (*os.File, error) { return nil, errors.ErrUnsupported }
