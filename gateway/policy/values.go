package policy

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// A number is a JSON number in one spelling for each value, such as "-15e-1".
// Nothing is rounded.
type number string

func parseNumber(text string) number {
	text, negative := strings.CutPrefix(strings.ToLower(text), "-")
	mantissa, power, hasPower := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0e0"
	}
	exponent, err := strconv.ParseInt(power, 10, 32)
	if negative {
		significant = "-" + significant
	}
	if hasPower && err != nil {
		return number(significant + "e" + power) // beyond any number that a rule can hold
	}
	return number(significant + "e" + strconv.FormatInt(exponent+int64(len(digits)-len(strings.TrimPrefix(significant, "-"))-len(fraction)), 10))
}

// integer returns the number's digits in full, if it is a whole number of a sane length.
func (n number) integer() (digits string, ok bool) {
	digits, power, _ := strings.Cut(string(n), "e")
	zeros, err := strconv.Atoi(power)
	if err != nil || zeros < 0 || zeros > 20 {
		return "", false
	}
	return digits + strings.Repeat("0", zeros), true
}

// maxExact is where a float64 starts to skip whole numbers.
const maxExact = 1 << 53

// float returns the float64 that prints as exactly this number, if there is one.
func (n number) float() (float64, bool) {
	f, err := strconv.ParseFloat(string(n), 64)
	return f, err == nil && math.Abs(f) < maxExact && numberOf(f) == n
}

func numberOf(f float64) number { return parseNumber(strconv.FormatFloat(f, 'e', -1, 64)) }

func (n number) String() string {
	if digits, ok := n.integer(); ok {
		return digits
	}
	if f, ok := n.float(); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return string(n)
}

func decodeValue(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return parseNumber(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		list := []any{}
		for dec.PeekKind() != ']' {
			item, err := decodeValue(dec)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, skipToken(dec)
	case '{':
		object := map[string]any{}
		for dec.PeekKind() != '}' {
			key, err := dec.ReadToken()
			if err != nil {
				return nil, err
			}
			name := key.String()
			if object[name], err = decodeValue(dec); err != nil {
				return nil, err
			}
		}
		return object, skipToken(dec)
	}
	return nil, nil
}

func skipToken(dec *jsontext.Decoder) error {
	_, err := dec.ReadToken()
	return err
}

// fromYAML turns a value of the config into the form that arguments are decoded to.
func fromYAML(value any) (any, error) {
	var err error
	switch v := value.(type) {
	case nil, string, bool:
		return v, nil
	case int, int64, uint64:
		return parseNumber(fmt.Sprint(v)), nil
	case float64:
		if math.Abs(v) < maxExact {
			return numberOf(v), nil
		}
		return nil, errors.New("this number is too large to compare exactly: check it with a rule on a string instead")
	case []any:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = fromYAML(v[i])
		}
		return list, err
	case map[string]any:
		object := map[string]any{}
		for key, item := range v {
			if object[key], err = fromYAML(item); err != nil {
				break
			}
		}
		return object, err
	}
	return nil, fmt.Errorf("YAML does not read %v as plain text: put quotes around it, and around its keys", value)
}

func (t *trial) arguments() map[string]any {
	if t.args == nil && len(t.call.Args) > 0 {
		value, _ := decodeValue(jsontext.NewDecoder(bytes.NewBuffer(t.call.Args)))
		if t.args, _ = value.(map[string]any); t.args == nil {
			t.add(gateway.Deny, gateway.Cause{Rule: gateway.RuleBadCall, Reason: "the arguments are not a JSON object"})
			t.args = map[string]any{}
		}
	}
	return t.args
}

// arg returns a top-level argument, or nil.
func (t *trial) arg(name string) any {
	value, _ := t.member(t.arguments(), name)
	return value
}

// member looks key up for a rule. It denies the call if the tool could take
// another key for this one.
func (t *trial) member(object map[string]any, key string) (value any, ok bool) {
	folded := gateway.FoldKey(key)
	for other := range object {
		if other != key && gateway.FoldKey(other) == folded {
			t.add(gateway.Deny, gateway.Cause{Rule: gateway.RuleBadCall, Reason: fmt.Sprintf("the key %q differs only in case from %q, which a rule looks at", brief(other), brief(key))})
		}
	}
	value, ok = object[key]
	return value, ok
}
