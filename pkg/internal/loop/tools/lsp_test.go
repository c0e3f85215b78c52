package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/loop/lsp"
)

func TestLSPDefinition(t *testing.T) {
	tool := LSP(new(Env))
	sent := `{"type":"function","function":{"name":"lsp","description":` + quote(tool.Description) + `,"parameters":` + string(tool.Schema) + `}},`
	if t.Logf("%d bytes", len(sent)); len(sent) > 550 {
		t.Error("the definition takes over 550 bytes")
	}
	asking := LSP(&Env{Code: CodeAccess{NoRename: true}})
	if tool.ReadOnly || !asking.ReadOnly || !strings.Contains(tool.Description, actionRename) || strings.Contains(asking.Description, actionRename) {
		t.Errorf("only the tool that can write may offer rename:\n%+v\n%+v", tool, asking)
	}
}

func TestRenameIsKnownHoweverItIsSpelled(t *testing.T) {
	for input, asks := range map[string]bool{`{"action":" Rename","line":"3"}`: false, `{"action":"hover","query":"rename"}`: true} {
		if LSP(new(Env)).CallWrites(json.RawMessage(input)) == asks {
			t.Errorf("%s: want %v", input, asks)
		}
	}
}

func TestListingsOfPlacesAreBounded(t *testing.T) {
	places := make([]lsp.Place, lsp.MaxPlaces+1)
	for _, text := range []string{"short", strings.Repeat("é", 9000)} {
		for i := range places {
			places[i] = lsp.Place{Path: "a\nb", Line: 1, Text: text}
		}
		got := listPlaces(places, lsp.MaxPlaces, maxListing)
		if len(got) > maxOutput || strings.Count(got, "\n") > lsp.MaxPlaces || !strings.HasSuffix(got, "\n[there are more]") {
			t.Errorf("%d bytes in %d lines", len(got), strings.Count(got, "\n"))
		}
	}
}
