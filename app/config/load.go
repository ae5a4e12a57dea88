package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/policy"
)

const maxFileBytes = 16 << 20

// A Mistake is something wrong in a file, and how to put it right.
type Mistake struct {
	Path    string
	Line    int
	Message string
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s:%d: %s", m.Path, m.Line, m.Message) }

// Load reads and checks the config at path or, if that is empty, the home's own.
// What is wrong inside the file comes back as a [*Mistake].
func Load(path string, h home.Home) (*Config, error) {
	config := new(Config)
	err := read(path, h, func(source source) error {
		config.Path, config.Digest = source.path, fmt.Sprintf("%x", sha256.Sum256(source.text))
		if err := findSlips(source.root, source.text); err != nil {
			return err
		}
		var f file
		if err := source.decode(source.root, &f, h); err != nil {
			return err
		}
		return f.build(config, policy.Options{Protected: []string{h.Dir, config.Path}})
	})
	if err != nil {
		return nil, err
	}
	return config, nil
}

// A source is a config file that is YAML, whatever else is wrong with it.
type source struct {
	path string
	text []byte
	root *yaml.Node
}

// read hands a config file to use, and gives any mistake its file and line.
func read(path string, h home.Home, use func(source) error) (err error) {
	var s source
	if s.path, err = Locate(path, h); err != nil {
		return err
	}
	if s.text, err = readText(s.path); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; airlock init writes a starter config", err)
	} else if err != nil {
		return err
	}
	if s.root, err = document(s.text); err == nil {
		err = use(s)
	}
	if wrong, ok := errors.AsType[*policy.SpecError](err); ok {
		err = &Mistake{Line: lineOf(s.root, wrong.Path), Message: wrong.Message}
	}
	if mistake, ok := errors.AsType[*Mistake](err); ok && mistake.Path == "" {
		mistake.Path = s.path
	}
	return err
}

func (s source) decode(node *yaml.Node, into any, h home.Home) error {
	if err := conform(node, into, variablesOf(h)); err != nil {
		return err
	}
	if err := node.Decode(into); err != nil {
		return syntaxMistake(err, s.text)
	}
	return nil
}

// Locate returns the absolute path of the config that [Load] would read.
func Locate(path string, h home.Home) (string, error) {
	if path == "" {
		return h.Config(), nil
	}
	return filepath.Abs(path)
}

// readText returns a file as UTF-8, whichever Unicode encoding its byte order mark names.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	return text, err
}

// document returns the file's one YAML document.
func document(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Mistake{Line: 1, Message: "the config is empty: add an agents block, or delete the file and run airlock init"}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxMistake(err, text)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, &Mistake{Line: doc.Line, Message: `a second YAML document starts here: remove the "---"`}
		default:
			root = doc.Content[0]
		}
	}
}

// syntaxMistake adds the likely fix to the YAML library's complaint. The library
// often names the line where a block began, so the cause is sought from there on.
func syntaxMistake(err error, text []byte) error {
	parts := regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	if parts == nil {
		return err
	}
	from, _ := strconv.Atoi(parts[1])
	from, problem := max(from, 1), parts[2]
	lines := strings.Split(string(text), "\n")
	for _, cause := range []struct{ problem, line, fix string }{
		{`control characters`, `[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`, "remove the control character, and save the file as UTF-8"},
		{`tab|cannot start any token|expected key|mapping values`, `^ *\t`, "indent with spaces, not tabs"},
		{`.`, `^ *\x{A0}`, "this line is indented with no-break spaces: type ordinary ones"},
		{`cannot start any token`, "^ *```", "remove this line, which is Markdown"},
		{`.`, `^[^#'"]*:\x{A0}`, "a no-break space follows the colon: type an ordinary one"},
		{`alphabetic or numeric|unknown anchor`, `^[^#'"]*[\[,:-] *\*`, `put quotes around a pattern that starts with a star, as in "*"`},
		{`escape|hexdecimal`, `^[^#]*"[^"]*\\`, `write a path with backslashes in single quotes, as in 'C:\Users'`},
		{`expected ',' or`, `^[^#'"]*[\[{].*\$\{`, `inside brackets, put quotes around a variable, as in "${NAME}"`},
		{`expected ',' or ']'`, `^[^#]*\[[^\]]*$`, `close the list with "]"`},
	} {
		if !regexp.MustCompile(cause.problem).MatchString(problem) {
			continue
		}
		telltale := regexp.MustCompile(cause.line)
		for i := from - 1; i < len(lines); i++ {
			if telltale.MatchString(lines[i]) {
				return &Mistake{Line: i + 1, Message: problem + ": " + cause.fix}
			}
		}
	}
	if strings.Contains(problem, "already defined") {
		return &Mistake{Line: from, Message: problem + ": merge the two"}
	}
	return &Mistake{Line: firstBadLine(lines, from, err), Message: problem + `: check the indentation and the quotes here, and that a space follows each ":"`}
}

// firstBadLine is the first line at which the file, cut off there, fails as the whole does.
func firstBadLine(lines []string, from int, whole error) int {
	const reach = 200
	for n := from; n <= min(len(lines), from+reach); n++ {
		if err := yaml.Unmarshal([]byte(strings.Join(lines[:n], "\n")), new(yaml.Node)); err != nil && err.Error() == whole.Error() {
			return n
		}
	}
	return from
}

// lineOf follows path as far as the file has it.
func lineOf(node *yaml.Node, path []string) int {
	line := node.Line
	for _, step := range path {
		node = resolved(node)
		if index, err := strconv.Atoi(step); node.Kind == yaml.SequenceNode && err == nil && index < len(node.Content) {
			node = node.Content[index]
			line = node.Line
			continue
		}
		key, value := member(node, step)
		if key == nil {
			break
		}
		node, line = value, key.Line
	}
	return line
}

func member(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
