package hook

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// transcriptTail is how far from the end of Codex's transcript the current call is looked for.
const transcriptTail = 256 << 10

// A codexShellCall is a shell call as the model made it. Codex shows a hook only the command.
type codexShellCall struct {
	Command       string         `json:"cmd"`
	Shell         string         `json:"shell"`
	Justification string         `json:"justification"`
	Sandbox       string         `json:"sandbox_permissions"`
	Permissions   jsontext.Value `json:"additional_permissions"`
}

func refineCodex(e *event, q *question) error {
	if e.CodexRemote {
		return errors.New("the call is for another machine, whose files this hook cannot check")
	}
	if q.Tool != "Bash" {
		return nil
	}
	var input struct {
		Command     string `json:"command"`
		Description string `json:"description,omitzero"`
	}
	if err := json.Unmarshal(q.Input, &input); err != nil {
		return err
	}
	q.systemShell("Bash")
	if q.Stage == atPrompt {
		// The description is the model's justification, or Codex's own cause for a further prompt.
		var err error
		q.Reason, input.Description = input.Description, ""
		q.Input, err = json.Marshal(input)
		return err
	}

	made, found := findCodexCall(e.Transcript, e.ToolUseID)
	if q.Partial = !found || made.Command != input.Command; q.Partial {
		return nil
	}
	q.Reason = made.Justification
	if made.Sandbox != "" && made.Sandbox != "use_default" {
		sandbox, _ := jsontext.AppendQuote(nil, made.Sandbox)
		q.fix("sandbox_permissions", sandbox)
	}
	if made.Permissions != nil {
		q.fix("additional_permissions", made.Permissions)
	}
	if shell := strings.TrimSuffix(strings.ToLower(filepath.Base(made.Shell)), ".exe"); slices.Contains([]string{"pwsh", powerShell, "cmd"}, shell) {
		q.fix("shell", jsontext.Value(`"`+shell+`"`))
	}
	return nil
}

// findCodexCall looks a call up in the session's transcript.
func findCodexCall(transcript, id string) (call codexShellCall, found bool) {
	if id == "" {
		return call, false
	}
	for _, line := range slices.Backward(bytes.Split(tail(transcript), []byte("\n"))) {
		var entry struct {
			Payload struct {
				Type      string `json:"type"`
				ID        string `json:"call_id"`
				Arguments string `json:"arguments"`
			} `json:"payload"`
		}
		if bytes.Contains(line, []byte(id)) && json.Unmarshal(line, &entry) == nil && entry.Payload.ID == id {
			// Any later entry would mean that this is an earlier call with the same id.
			found = entry.Payload.Type == "function_call" && json.Unmarshal([]byte(entry.Payload.Arguments), &call) == nil
			return call, found
		}
	}
	return call, false
}

// tail returns as much of the end of a file as it can read.
func tail(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), transcriptTail))
	n, _ := file.ReadAt(data, info.Size()-int64(len(data)))
	return data[:n]
}
