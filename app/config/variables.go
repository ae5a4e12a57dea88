package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"

	"github.com/joho/godotenv"

	"github.com/airlock/airlock/app/home"
)

// A lookup returns the value of a variable.
type lookup func(name string) (string, error)

// variablesOf looks in the environment, and then in the home's secrets file.
func variablesOf(h home.Home) lookup {
	secrets := sync.OnceValues(func() (map[string]string, error) { return readSecrets(h.Secrets()) })
	return func(name string) (string, error) {
		if value, ok := os.LookupEnv(name); ok {
			return value, nil
		}
		values, err := secrets()
		if value, ok := values[name]; ok || err != nil {
			return value, err
		}
		return "", fmt.Errorf("${%s} is not set: add %s=… to %s, or write $${%s} for the text itself", name, name, h.Secrets(), name)
	}
}

func readSecrets(path string) (map[string]string, error) {
	text, err := readText(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values, err := ParseSecrets(text)
	if mistake, ok := errors.AsType[*Mistake](err); ok {
		mistake.Path = path
	}
	return values, err
}

// ParseSecrets reads the text of a secrets.env.
func ParseSecrets(text []byte) (map[string]string, error) {
	// The library would replace $WORD in a password with nothing, so it never sees a dollar.
	const dollar = "\uE024"
	values, err := godotenv.UnmarshalBytes(bytes.ReplaceAll(text, []byte("$"), []byte(dollar)))
	if err != nil {
		// Its message quotes the secrets, and has no line.
		bad := slices.IndexFunc(bytes.Split(text, []byte("\n")), func(line []byte) bool {
			_, err := godotenv.UnmarshalBytes(append(bytes.Clone(line), '\n'))
			return err != nil
		})
		return nil, &Mistake{Line: max(bad, 0) + 1, Message: "write NAME=value, and close any quotes"}
	}
	for name, value := range values {
		values[name] = string(bytes.ReplaceAll([]byte(value), []byte(dollar), []byte("$")))
	}
	return values, nil
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$\{|\$\{(?:(\w+)\})?`) })

// expand replaces each ${NAME}, and each $${ with ${.
func expand(text string, variables lookup) (expanded string, err error) {
	expanded = reference().ReplaceAllStringFunc(text, func(match string) (value string) {
		switch {
		case err != nil:
		case match == "$${":
			value = "${"
		case match == "${":
			err = errors.New("a variable is written ${NAME}, with no default; write $${ for the text itself")
		default:
			value, err = variables(match[2 : len(match)-1])
		}
		return value
	})
	return expanded, err
}
