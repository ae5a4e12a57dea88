package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// shapes are arguments as tools really get them. The load tool's are one plain
// string, in which policy finds no path to look up and the log nothing to mask.
func shapes() []shape {
	code := "func Lookup(key string) (Token, error) {\n\ttoken, ok := tokens[key] // \"é\"\n\treturn token, check(ok)\n}\n"
	paths, rows := make([]string, 200), make([]any, 10_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("src/module%d/file%d.ts", i%10, i)
	}
	for i := range rows {
		rows[i] = map[string]any{"id": i, "email": fmt.Sprintf("user%d@example.com", i), "note": "Paid in full.", "total": 12.5, "tags": []string{"a", "b"}}
	}
	return []shape{
		{"a comment", map[string]any{"repo": "acme/site", "number": 7, "body": "Thanks. This is fixed in v1.2."}},
		{"a 4 KB source file", map[string]any{"path": "src/app/lookup.go", "content": strings.Repeat(code, 40)}},
		{"a 1 MB source file", map[string]any{"path": "src/app/lookup.go", "content": strings.Repeat(code, 10_000)}},
		{"200 paths", map[string]any{"paths": paths}},
		{"10,000 rows", map[string]any{"rows": rows}},
	}
}

type shape struct {
	name string
	args map[string]any
}

func (b *bench) timeShapes(ctx context.Context, ours *gate, relayURL string) error {
	bare := &gate{agentURL: relayURL} // it answers on any path
	for _, shape := range shapes() {
		shape.args["text"] = "done"
		args, err := json.Marshal(shape.args)
		if err != nil {
			return err
		}
		message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo_echo","arguments":%s}}`, args)
		took := map[*gate][]float64{}
		var reply bytes.Buffer
		for began := time.Now(); time.Since(began) < time.Second || len(took[ours]) < 10; {
			for _, g := range []*gate{ours, bare} {
				sent := time.Now()
				if err := g.post(ctx, message, &reply); err != nil {
					return err
				}
				if took[g] = append(took[g], time.Since(sent).Seconds()*1e3); !bytes.Contains(reply.Bytes(), []byte(`"text":"done"`)) {
					return fmt.Errorf("%s: the reply was %.200s", shape.name, &reply)
				}
			}
		}
		b.compare("p50, "+shape.name+": MCP over HTTP", "ms", percentile(took[ours], 50), percentile(took[bare], 50), "bare relay")
	}
	return nil
}
