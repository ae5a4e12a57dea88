package connect

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// mayBeSecret judges a command's argument by its shape, its label and the one before it.
func (t *translation) mayBeSecret(previous, arg string) bool {
	namesSecret := regexp.MustCompile(`(?i)token|secret|passw|key|auth|bearer|credential`).MatchString
	label, _, labelled := strings.Cut(strings.Replace(arg, ": ", "=", 1), "=")
	followsOption := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=")
	setsValue := slices.Contains([]string{"-e", "--env", "-H", "--header"}, previous) && strings.ContainsAny(arg, "=:")
	return gateway.RedactText(arg) != arg || !isPlainURL(arg) ||
		labelled && namesSecret(label) ||
		followsOption && namesSecret(previous) ||
		setsValue && !t.references().MatchString(arg)
}

// isPlainURL is false for a URL that may hold a secret.
func isPlainURL(text string) bool {
	return !strings.Contains(text, "://") || !regexp.MustCompile(`[?@]|/[\w=-]{20,}`).MatchString(text)
}

// text returns a value as the config must spell it. A variable keeps its name, and
// its present value is kept for a gate that starts without the shell's environment.
func (t *translation) text(value string) string {
	if !t.client.expands {
		return strings.ReplaceAll(value, "${", "$${")
	}
	return t.references().ReplaceAllStringFunc(value, func(reference string) string {
		name := strings.TrimPrefix(strings.Trim(reference, "${}"), t.client.variablePrefix)
		current := os.Getenv(name)
		switch {
		case !regexp.MustCompile(`^\w+$`).MatchString(name) || !strings.Contains(reference, t.client.variablePrefix) || name == "PWD" || strings.HasPrefix(name, "CLAUDE_"):
			t.err = errors.New("it has a variable that only " + t.client.Name + " can fill in")
		case current == "":
			t.err = errors.New("it has a variable that is not set in this shell")
		}
		t.secrets[name] = current
		return "${" + name + "}"
	})
}

func (t *translation) references() *regexp.Regexp {
	if t.client.bareVariables {
		return regexp.MustCompile(`\$\{[^}]*\}?|\$\w+`)
	}
	return regexp.MustCompile(`\$\{[^}]*\}?`)
}

// hide returns a variable that stands for value.
func (t *translation) hide(label, value string) string {
	if value == "" {
		return "" // the config refuses an empty variable
	}
	if t.client.expands && t.references().MatchString(value) {
		if rest := strings.TrimSpace(t.references().ReplaceAllString(value, "")); !slices.Contains([]string{"", "Bearer", "Basic", "token"}, rest) && !strings.HasPrefix(rest, "/") {
			t.err = errors.New("it mixes a variable with text that may be secret")
		}
		return t.text(value)
	}
	name := strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString(secretPrefix+t.name+"_"+label, "_"))
	if other, taken := t.secrets[name]; taken && other != value {
		t.err = errors.New("two of its settings have nearly the same name")
	}
	t.secrets[name] = value
	return "${" + name + "}"
}

func (t *translation) hideAll(values map[string]string) map[string]string {
	hidden := map[string]string{}
	for key, value := range values {
		hidden[key] = t.hide(key, value)
	}
	return hidden
}
