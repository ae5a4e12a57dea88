package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/toolcall"
)

// results returns the tool results that follow a message.
func results(format toolcall.Format, message agent.Message) []any {
	var encoded []any
	for _, call := range message.Calls {
		use := toolcall.ToolCall{Format: format, ID: call.ID}
		switch {
		case call.Result == nil:
			encoded = append(encoded, use.Failure(errors.New("the run ended before this call had a result")))
		case call.Result.Failed:
			encoded = append(encoded, use.Failure(errors.New(cmp.Or(call.Result.Text, "the tool failed"))))
		default:
			encoded = append(encoded, use.Result(call.Result.Text))
		}
	}
	return encoded
}

// readEach decodes a JSON array, of whose elements a reply needs only a few fields.
func readEach[T any](array json.RawMessage) ([]T, error) {
	var elements []T
	if err := jsonv2.Unmarshal(array, &elements, verbatim); err != nil {
		return nil, fmt.Errorf("read the model's reply: %w", err)
	}
	return elements, nil
}

func unknownStop(reason string) error {
	return fmt.Errorf("the model stopped for an unknown reason, %.40q", reason)
}
