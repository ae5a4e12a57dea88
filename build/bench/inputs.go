package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// sourceText is about size bytes of what agents write to files: lines, quotes, escapes and a little Unicode.
func sourceText(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, "\tif err := load(ctx, \"part-%d.json\", &items[%[1]d]); err != nil {\n\t\treturn fmt.Errorf(\"café %%q: %%w\", key, err)\n\t}\n", i)
	}
	return text.String()
}

// shellCommand is the nth of endless different commands that only read.
func shellCommand(n int) string {
	return fmt.Sprintf([]string{
		"git log --oneline -%d | head", "grep -n 'item %d' notes.txt", "cat src/part%d.go | wc -l", "echo \"step %d\" && git status --short", "ls -la docs/v%d",
	}[n%5], n+1)
}

func shellScript(size int) string {
	var script strings.Builder
	for i := 0; script.Len() < size; i++ {
		script.WriteString(shellCommand(i) + "\n")
	}
	return script.String()
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// writeArgs are the arguments of a call that writes about size bytes.
func writeArgs(size int) string {
	return `{"path":"notes.txt","content":` + jsonString(sourceText(size)) + "}"
}

// median adds the median time of runs of do.
func (b *bench) median(what string, runs int, do func() error) error {
	took := make([]time.Duration, runs)
	for i := range took {
		began := time.Now()
		if err := do(); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		took[i] = time.Since(began)
	}
	b.time(what, percentile(took, 50), 0)
	return nil
}

// A payload is a size of arguments, with as many runs as there is time for.
type payload struct {
	name       string
	size, runs int
}

var payloads = []payload{{"100 B", 100, 300}, {"100 KB", 100_000, 50}, {"4 MiB", 4 << 20, 5}}
