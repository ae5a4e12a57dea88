package shortcut

import (
	"io"
	"slices"
	"strconv"

	"github.com/airlock/airlock/gateway/process"
)

// Route is where the agents' socket takes a [Run].
const Route = "POST /hook/shortcut"

// end follows each field of a run. No argument, path or JSON text has one in it.
const end = 0

// A Run is one run of the hook, as it is handed to the gate.
type Run struct {
	// Client, Agent and Home are from the command line.
	Client, Agent, Home string
	Process             process.Process
	Input               []byte
}

func (r *Run) fields() []*string {
	return []*string{&r.Client, &r.Agent, &r.Home, &r.Process.Program, &r.Process.Dir, &r.Process.Home, &r.Process.CDPath}
}

// hasOnlyFullPaths reports whether the run means the same from the gate's working folder.
func (r *Run) hasOnlyFullPaths() bool {
	paths := []string{r.Home, r.Process.Program, r.Process.Dir, r.Process.Home}
	for _, folder := range r.Process.Folders {
		paths = append(paths, folder)
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return path == "" || path[0] != '/' })
}

// send writes the fields, each folder's name and value, an empty name, and the input.
func (r *Run) send(gate io.Writer) error {
	var head []byte
	add := func(field string) { head = append(append(head, field...), end) }
	for _, field := range r.fields() {
		add(*field)
	}
	for name, folder := range r.Process.Folders {
		add(name)
		add(folder)
	}
	add("")
	request := Route + " HTTP/1.0\r\nHost: airlock\r\nContent-Length: " + strconv.Itoa(len(head)+len(r.Input)) + "\r\n\r\n"
	_, err := gate.Write(slices.Concat([]byte(request), head, r.Input))
	return err
}

// Read returns the run in the body of a request to [Route], if that is whole.
func Read(body []byte) (r Run, ok bool) {
	next := func() (field string) {
		length := slices.Index(body, end)
		if ok = length >= 0; ok {
			field, body = string(body[:length]), body[length+1:]
		}
		return field
	}
	for _, field := range r.fields() {
		*field = next()
	}
	r.Process.Folders = map[string]string{}
	for name := next(); name != ""; name = next() {
		r.Process.Folders[name] = next()
	}
	r.Input = body
	return r, ok && r.hasOnlyFullPaths()
}

// Reply returns the body that has the hook print output and exit with 0. It is marked at
// both ends, so that neither another response nor a part of this one can pass for it.
func Reply(output []byte) []byte { return slices.Concat([]byte{end}, output, []byte{end}) }

func outputOf(response []byte) (output []byte, ok bool) {
	first, last := slices.Index(response, end), len(response)-1
	if first < 0 || first == last || response[last] != end {
		return nil, false
	}
	return response[first+1 : last], true
}
