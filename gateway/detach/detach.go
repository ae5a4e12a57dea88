// Package detach lets a handler return while its call waits for a person.
//
// A handler that waits keeps its server's buffers and a stack that judging has
// grown: some 50 KB a call, of which the wait needs a fifth.
package detach

import "net/http"

// A Detacher is a response that can outlast its handler.
type Detacher interface {
	// Detach reports whether it will run rest once the handler has returned. Until
	// rest returns, the response stays open and the request's context lives.
	Detach(rest func()) bool
}

// Finish is the last thing that a handler does. It has rest complete the response:
// later if w allows that, which costs the connection, and otherwise now.
func Finish(w http.ResponseWriter, rest func()) {
	if d, ok := w.(Detacher); !ok || !d.Detach(rest) {
		rest()
	}
}
