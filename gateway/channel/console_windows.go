package channel

import "os"

// InForeground returns nil: Windows has no background jobs.
func InForeground(*os.File) error { return nil }
