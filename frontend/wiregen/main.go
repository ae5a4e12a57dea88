// Command wiregen prints the structs of a Go file as TypeScript interfaces.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"reflect"
	"strings"
)

var scalars = map[string]string{
	"string": "string", "Time": "string", "bool": "boolean",
	"int": "number", "int64": "number", "float64": "number", "json.RawMessage": "unknown",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: wiregen FILE.go")
	}
	file, err := parser.ParseFile(token.NewFileSet(), os.Args[1], nil, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("// Generated from mobileapi/wire.go by `npm run build`. Do not edit.")
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok || scalars[spec.Name.Name] != "" {
			continue
		}
		if body, ok := spec.Type.(*ast.StructType); ok {
			printInterface(spec.Name.Name, body.Fields.List)
		}
	}
}

func printInterface(name string, fields []*ast.Field) {
	fmt.Printf("\nexport interface %s {\n", name)
	for _, field := range fields {
		if field.Tag == nil {
			log.Fatalf("a field of %s has no json tag", name)
		}
		tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
		key, options, _ := strings.Cut(tag, ",")
		if key == "-" {
			continue
		}
		if strings.Contains(options, "omit") {
			key += "?"
		}
		fmt.Printf("  %s: %s;\n", key, typeOf(field.Type))
	}
	fmt.Println("}")
}

func typeOf(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return typeOf(expr.X)
	case *ast.ArrayType:
		return typeOf(expr.Elt) + "[]"
	case *ast.MapType:
		return "Record<string, " + typeOf(expr.Value) + ">"
	}
	name := types.ExprString(expr)
	if scalar, ok := scalars[name]; ok {
		return scalar
	}
	return name
}
