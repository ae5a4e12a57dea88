package mobileapi

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

var spec = sync.OnceValue(func() *openapi3.T { return must(openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml")) })

func conforms(t *testing.T, what string, schema *openapi3.SchemaRef, data []byte) {
	t.Helper()
	var value any
	err := json.Unmarshal(data, &value)
	if err == nil {
		err = schema.Value.VisitJSON(value)
	}
	if err != nil {
		t.Errorf("%s does not match docs/openapi.yaml: %.400v", what, err)
	}
}

// heldToSpec checks each JSON answer of every test, and each request that succeeds.
func heldToSpec(t *testing.T, server *Server) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, pattern := server.routes.Handler(r)
		method, path, _ := strings.Cut(pattern, " ")
		if pattern == "" || slices.Contains([]string{"/events", "/mobile/approvals/stream", "/mobile/approvals/socket"}, path) {
			server.ServeHTTP(w, r)
			return
		}
		body, answer := must(io.ReadAll(r.Body)), httptest.NewRecorder()
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(answer, r)

		operation := spec().Paths.Value(path).GetOperation(method)
		response := operation.Responses.Default()
		if answer.Code == http.StatusOK {
			response = operation.Responses.Status(http.StatusOK)
			if len(body) > 0 {
				conforms(t, "the body of "+pattern, operation.RequestBody.Value.Content.Get("application/json").Schema, body)
			}
			for name := range r.URL.Query() {
				if operation.Parameters.GetByInAndName("query", name) == nil {
					t.Errorf("docs/openapi.yaml lacks the parameter %s of %s", name, pattern)
				}
			}
		}
		if content := response.Value.Content.Get("application/json"); content != nil {
			conforms(t, "the answer of "+pattern, content.Schema, answer.Body.Bytes())
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

func TestSpecHasEveryRouteAndNoOther(t *testing.T) {
	must(0, spec().Validate(t.Context()))
	routes := start(t).server.Routes()
	for path, item := range spec().Paths.Map() {
		for method := range item.Operations() {
			if routes[method+" "+path] == nil {
				t.Errorf("the server lacks %s %s", method, path)
			}
			delete(routes, method+" "+path)
		}
		if !slices.ContainsFunc(Prefixes(), func(prefix string) bool {
			return prefix == path || strings.HasSuffix(prefix, "/") && strings.HasPrefix(path, prefix)
		}) {
			t.Errorf("%s is under none of the prefixes", path)
		}
	}
	for pattern := range routes {
		t.Errorf("docs/openapi.yaml lacks %s", pattern)
	}
}

func TestSpecHasEveryField(t *testing.T) {
	for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), "wire.go", nil, 0))) {
		declared, ok := node.(*ast.TypeSpec)
		if !ok || declared.Name.Name == "Time" {
			continue
		}
		schema := spec().Components.Schemas[declared.Name.Name]
		for _, field := range declared.Type.(*ast.StructType).Fields.List {
			key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
			if key != "-" && (schema == nil || schema.Value.Properties[key] == nil) {
				t.Errorf("docs/openapi.yaml lacks %s.%s", declared.Name.Name, key)
			}
		}
	}
}
