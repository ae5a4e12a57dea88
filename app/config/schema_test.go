package config

import (
	"bytes"
	"encoding"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
)

var update = flag.Bool("update", false, "write "+schemaPath)

const schemaPath = "../../docs/airlock.schema.json"

type schema = map[string]any

// A schemaWriter describes the types that a config is decoded into, as conform reads them.
type schemaWriter struct{ shared schema }

func configSchema() schema {
	w := schemaWriter{shared: schema{"variable": schema{"type": "string", "pattern": `\$\{\w+\}`}}}
	root := w.block(fieldsOf(reflect.TypeFor[file]()))
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "airlock.yaml", w.shared
	return root
}

func either(schemas ...schema) schema { return schema{"anyOf": schemas} }

func orVariable(s schema) schema { return either(s, schema{"$ref": "#/definitions/variable"}) }

// block, like the others, takes null: a key with nothing after it means its default.
func (w schemaWriter) block(fields map[string]reflect.Type) schema {
	properties := schema{}
	for name, t := range fields {
		properties[name] = w.of(t)
	}
	return schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}

func (w schemaWriter) of(t reflect.Type) schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.PkgPath() != reflect.TypeFor[policy.Spec]().PkgPath() {
		return w.inline(t)
	}
	w.shared[t.Name()] = w.inline(t)
	return schema{"$ref": "#/definitions/" + t.Name()}
}

func (w schemaWriter) inline(t reflect.Type) schema {
	value := reflect.New(t).Interface()
	if limited, ok := value.(interface{ choices() []string }); ok {
		var choices []any
		for _, choice := range limited.choices() {
			var spelt any
			_ = yaml.Unmarshal([]byte(choice), &spelt) // true is no string to YAML
			choices = append(choices, spelt)
		}
		return orVariable(schema{"enum": choices})
	}
	switch value.(type) {
	case *gateway.Action:
		return orVariable(schema{"enum": []gateway.Action{gateway.Allow, gateway.Ask, gateway.Deny}})
	case *provider:
		return either(schema{"const": builtinType}, w.block(fieldsOf(t)))
	case *channelEntry:
		return w.channel()
	case interface{ OneOrMany() }:
		return either(w.of(t.Elem()), schema{"type": []string{"array", "null"}, "items": w.of(t.Elem())})
	case encoding.TextUnmarshaler:
		return w.inline(reflect.TypeFor[string]())
	case yaml.Unmarshaler:
		return schema{}
	}
	switch t.Kind() {
	case reflect.Struct:
		return w.block(fieldsOf(t))
	case reflect.Map:
		return schema{"type": []string{"object", "null"}, "additionalProperties": w.of(t.Elem())}
	case reflect.Slice:
		return schema{"type": []string{"array", "null"}, "items": w.of(t.Elem())}
	case reflect.Bool:
		return orVariable(schema{"type": []string{"boolean", "null"}})
	case reflect.Int, reflect.Int64:
		return orVariable(schema{"type": []string{"integer", "null"}})
	case reflect.String:
		return schema{"type": []string{"string", "number", "boolean", "null"}}
	case reflect.Interface:
		return schema{}
	}
	panic("the schema has no form for " + t.String())
}

func (w schemaWriter) channel() schema {
	var types []schema
	for _, name := range slices.Sorted(maps.Keys(channelTypes())) {
		fields := fieldsOf(reflect.TypeOf(channelTypes()[name]).Elem())
		maps.Copy(fields, fieldsOf(reflect.TypeFor[commonKeys]()))
		block := w.block(fields)
		block["properties"].(schema)["type"], block["required"] = schema{"const": name}, []string{"type"}
		types = append(types, block)
	}
	w.shared["Channel"] = either(types...)
	return schema{"$ref": "#/definitions/Channel"}
}

func TestTheSchemaIsFresh(t *testing.T) {
	want, err := json.Marshal(configSchema(), json.Deterministic(true), jsontext.WithIndent(" "))
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(schemaPath, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if have, _ := os.ReadFile(schemaPath); !bytes.Equal(have, want) {
		t.Error("docs/airlock.schema.json is stale; run: go test ./app/config -run TestTheSchemaIsFresh -update")
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	var published jsonschema.Schema
	text, _ := json.Marshal(configSchema())
	if err := published.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	resolved, err := published.Resolve(nil)
	h := home.Home{Dir: t.TempDir()}
	if err != nil || WriteStarter(h.Config()) != nil {
		t.Fatal(err)
	}
	starter, _ := os.ReadFile(h.Config())
	setUpstreamVariables(t)
	t.Setenv("PORT", "1")
	for config, valid := range map[string]bool{
		string(starter):                              true,
		withoutRefusedLines(upstreamConfig(t)):       true,
		`server: {port: "${PORT}"}`:                  true,
		upstreamConfig(t):                            false,
		`agents: {a: {default: maybe}}`:              false,
		`agents: {a: {exec: {alow: [ls]}}}`:          false,
		`providers: {a: {type: pipe}}`:               false,
		`approvals: {provider: {type: tui, url: x}}`: false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(config), &value); err != nil {
			t.Fatal(err)
		}
		_, refusal := loadText(t, config)
		if complaint := resolved.Validate(value); (complaint == nil) != valid || (refusal == nil) != valid {
			t.Errorf("%.60s\n the schema says %v\n the loader says %v", config, complaint, refusal)
		}
	}
}
