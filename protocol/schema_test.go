package protocol_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

func TestSchemaIsCurrent(t *testing.T) {
	generated, err := json.MarshalIndent(readSource(t).document(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		write(t, "schema.json", string(generated)+"\n")
	}
	if stored, _ := os.ReadFile("schema.json"); string(stored) != string(generated)+"\n" {
		t.Error(`schema.json is stale: run "go test ./protocol -run Schema -update"`)
	}
}

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	Const       string             `json:"const,omitempty"`
	Format      string             `json:"format,omitempty"`
	Encoding    string             `json:"contentEncoding,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Methods     map[string]method  `json:"methods,omitempty"`
	Defs        map[string]*schema `json:"$defs,omitempty"`
}

type method struct {
	From   string  `json:"from"`
	Params *schema `json:"params"`
	Result *schema `json:"result,omitempty"`
}

// source is this package's declarations, from which the schema takes its comments too.
type source struct {
	types map[string]*ast.TypeSpec
	// signatures has each method's comment: "Params → Result".
	signatures map[string]string
	events     []string
	defs       map[string]*schema
}

func readSource(t *testing.T) *source {
	s := &source{types: map[string]*ast.TypeSpec{}, signatures: map[string]string{}, defs: map[string]*schema{}}
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && file.Name.Name == "protocol" {
				s.read(group)
			}
		}
	}
	return s
}

func (s *source) read(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			spec.Doc, s.types[spec.Name.Name] = group.Doc, spec
		case *ast.ValueSpec:
			value := func() string { return strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`) }
			if name := spec.Names[0].Name; strings.HasPrefix(name, "Method") {
				s.signatures[value()], _, _ = strings.Cut(prose(spec.Comment), ";")
			} else if strings.HasPrefix(name, "Event") {
				s.events = append(s.events, value())
			}
		}
	}
}

func (s *source) document() *schema {
	event := &schema{AllOf: []*schema{s.named("Header", true)}, Description: "An event of a type that is not listed may come from a later release."}
	s.defs["Event"] = event
	payloads := map[string]*schema{}
	for _, eventType := range s.events {
		payload, _ := protocol.Event{Header: protocol.Header{Type: eventType}}.Payload()
		name := reflect.TypeOf(payload).Elem().Name()
		isType := &schema{Properties: map[string]*schema{"type": {Const: eventType}}}
		event.AllOf = append(event.AllOf, &schema{If: isType, Then: s.named(name, true)})
		payloads[name] = &schema{AllOf: []*schema{s.named("Event", true), isType}}
	}

	// What the host sends comes first, since a type that both sides send is described once.
	methods := map[string]method{}
	for _, fromHost := range []bool{true, false} {
		for name, signature := range s.signatures {
			m := methods[name]
			params, result, _ := strings.Cut(signature, " → ")
			hostCalls := strings.HasPrefix(name, "client/") || strings.HasPrefix(name, protocol.MethodStream)
			switch {
			case hostCalls == fromHost:
				m.From, m.Params = map[bool]string{true: "host", false: "client"}[hostCalls], s.named(params, fromHost)
			case payloads[result] != nil && strings.HasSuffix(result, "Finished"):
				m.Result = payloads[result]
			case result != "":
				m.Result = s.named(result, fromHost)
			}
			methods[name] = m
		}
	}
	return &schema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Title: protocol.Version, Ref: "#/$defs/Event", Methods: methods, Defs: s.defs,
		Description: `The root describes an event, and "methods" each method's params and result. Generated from the Go package protocol.`,
	}
}

// named refers to a type of the package. The host always sends a field that is
// not omitted when empty; a client may leave out any.
func (s *source) named(name string, fromHost bool) *schema {
	if s.defs[name] == nil {
		spec := s.types[name]
		if spec == nil {
			panic("protocol has no type " + strconv.Quote(name))
		}
		def := s.of(spec.Type, fromHost)
		if name == "Notes" {
			def = &schema{AnyOf: []*schema{{Type: "string"}, def}}
		}
		def.Description, s.defs[name] = prose(spec.Doc), def
	}
	return &schema{Ref: "#/$defs/" + name}
}

func (s *source) of(expr ast.Expr, fromHost bool) *schema {
	switch spell(expr) {
	case "string", "time.Duration":
		return &schema{Type: "string"}
	case "bool":
		return &schema{Type: "boolean"}
	case "int", "int64":
		return &schema{Type: "integer"}
	case "float64":
		return &schema{Type: "number"}
	case "time.Time":
		return &schema{Type: "string", Format: "date-time"}
	case "[]byte":
		return &schema{Type: "string", Encoding: "base64"}
	case "json.RawMessage":
		return &schema{}
	}
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return &schema{AnyOf: []*schema{s.of(expr.X, fromHost), {Type: "null"}}}
	case *ast.ArrayType:
		return &schema{Type: "array", Items: s.of(expr.Elt, fromHost)}
	case *ast.MapType:
		return &schema{Type: "object", Values: s.of(expr.Value, fromHost)}
	case *ast.StructType:
		object := &schema{Type: "object", Properties: map[string]*schema{}}
		s.addFields(object, expr, fromHost)
		return object
	}
	return s.named(spell(expr), fromHost)
}

func (s *source) addFields(object *schema, shape *ast.StructType, fromHost bool) {
	for _, field := range shape.Fields.List {
		if field.Names == nil {
			s.addFields(object, s.types[spell(field.Type)].Type.(*ast.StructType), fromHost)
			continue
		}
		name, option, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		if name == "-" {
			continue
		}
		object.Properties[name] = s.of(field.Type, fromHost)
		object.Properties[name].Description = prose(field.Doc)
		if fromHost && option == "" {
			object.Required = append(object.Required, name)
		}
	}
}

func prose(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
