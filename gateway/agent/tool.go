package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/airlock/airlock/gateway"
)

// Risk says whether a tool needs a person's approval.
type Risk uint8

// The risks. A tool that names none is Sensitive.
const (
	Sensitive Risk = iota // waits for a person
	Safe                  // runs at once, unless a rule of the gate says otherwise
)

// A Tool is something that the model may ask to do.
type Tool struct {
	// Name is up to 64 letters, digits, underscores and hyphens.
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Nil means any object.
	Schema json.RawMessage
	Risk   Risk
	// Run gets the arguments as they were approved. Its output or error goes to the model.
	Run func(ctx context.Context, args json.RawMessage) (string, error)

	validate func(args []byte) error
}

// Func returns a tool whose arguments are the struct Args, from which it takes
// its schema; a field's `jsonschema` tag describes it. Arguments that do not fit
// go back to the model, and no person is asked about them.
//
// Func panics if Args has no JSON Schema.
func Func[Args any](name, description string, risk Risk, run func(context.Context, Args) (string, error)) Tool {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(fmt.Errorf("tool %s: %w", name, err))
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		panic(fmt.Errorf("tool %s: %w", name, err))
	}
	decode := func(raw []byte) (args Args, err error) {
		var value any
		if err = jsonv2.Unmarshal(raw, &value); err == nil {
			err = resolved.Validate(value)
		}
		if err == nil {
			err = jsonv2.Unmarshal(raw, &args)
		}
		if err != nil {
			err = fmt.Errorf("%w: the arguments do not fit the tool: %w", gateway.ErrInvalid, err)
		}
		return args, err
	}
	encoded, _ := json.Marshal(schema) // Resolve has checked it
	return Tool{
		Name: name, Description: description, Schema: encoded, Risk: risk,
		validate: func(raw []byte) error { _, err := decode(raw); return err },
		Run: func(ctx context.Context, raw json.RawMessage) (string, error) {
			args, err := decode(raw)
			if err != nil {
				return "", err
			}
			return run(ctx, args)
		},
	}
}

type callIDKey struct{}

// CallID returns, inside a tool, the gate's id for the call that it is running.
// Pass it on as an idempotency key: a parked run has it as [Run.Request].
func CallID(ctx context.Context) string {
	id, _ := ctx.Value(callIDKey{}).(string)
	return id
}

// check refuses what the models' APIs would.
func (t Tool) check() error {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	var schema struct {
		Type string `json:"type"`
	}
	switch {
	case t.Name == "" || len(t.Name) > 64 || strings.Trim(t.Name, alphabet) != "":
		return fmt.Errorf("tool %q: a name is 1 to 64 letters, digits, underscores and hyphens", t.Name)
	case t.Run == nil:
		return fmt.Errorf("tool %s has no Run", t.Name)
	case jsonv2.Unmarshal(t.Schema, &schema) != nil || schema.Type != "object":
		return fmt.Errorf(`tool %s: its schema must be JSON with "type": "object"`, t.Name)
	}
	return nil
}

func (t Tool) accepts(args []byte) error {
	if len(args) == 0 {
		return fmt.Errorf("%w: it has no arguments; a tool that takes none needs {}", gateway.ErrInvalid)
	}
	if err := gateway.CheckObject(args); err != nil || t.validate == nil {
		return err
	}
	return t.validate(args)
}
