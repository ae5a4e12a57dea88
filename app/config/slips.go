package config

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// findSlips refuses what is valid YAML but not what its writer sees, since a
// deny that matches nothing would go unnoticed.
func findSlips(root *yaml.Node, text []byte) error {
	lineBreak := regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`) // as YAML counts lines
	return slipFinder{
		lines:        lineBreak.Split(string(text), -1),
		bareVariable: regexp.MustCompile(`^(?:\$[A-Z_][A-Z0-9_]+|%[A-Z_][A-Z0-9_]+%)$`),
	}.search(root)
}

type slipFinder struct {
	lines        []string
	bareVariable *regexp.Regexp
}

func (f slipFinder) search(node *yaml.Node) error {
	for _, child := range node.Content {
		var err error
		switch {
		case child.Kind != yaml.ScalarNode:
			err = f.search(child)
		case node.Kind == yaml.SequenceNode:
			err = f.inItem(child)
		case child.Style != yaml.SingleQuotedStyle && f.bareVariable.MatchString(child.Value):
			// As a secret, the variable's name would be the password.
			err = mistakeAt(child, "a variable is written ${NAME}, with the braces; for the text itself, use single quotes")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f slipFinder) inItem(item *yaml.Node) error {
	line := f.lines[min(item.Line, len(f.lines))-1]
	for _, r := range "\u00a0\u00ad\u200b\u2060\ufeff" {
		if strings.ContainsRune(item.Value, r) && strings.ContainsRune(line, r) {
			return mistakeAt(item, `this item has the invisible character %U: retype it or, if it is meant, write \u%04x in double quotes`, r, r)
		}
	}
	if item.Style == 0 && !strings.Contains(line, item.Value) {
		return mistakeAt(item, `this item runs on into the next line: line each "- " up with the one above, or inside brackets add a comma`)
	}
	return nil
}
