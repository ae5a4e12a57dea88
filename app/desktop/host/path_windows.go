package host

import "context"

// AdoptLoginPath does nothing: on Windows every app gets the user's PATH.
func AdoptLoginPath(context.Context) error { return nil }
