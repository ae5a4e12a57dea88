package wait

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// BackOff is the pause after a failure that followed so many others. It doubles
// from half a second up to longest, less up to a quarter so that callers spread out.
func BackOff(failures int, longest time.Duration) time.Duration {
	pause := min(time.Second/2<<min(failures, 10), longest)
	return pause - rand.N(pause/4)
}

// Asked returns the pause that a response's Retry-After asks for, in seconds or until a date.
func Asked(header http.Header) (pause time.Duration, ok bool) {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0), true
	}
	pause, err := time.ParseDuration(value + "s")
	return max(pause, 0), err == nil
}
