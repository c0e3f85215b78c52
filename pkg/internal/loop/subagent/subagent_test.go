package subagent

import (
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
)

func TestToolsOfSubagents(t *testing.T) {
	all := toolset.Set(tools.BuiltIn(new(tools.Env)))
	defined := []library.Entry{{Name: "fixer"}, {Name: "reader", Tools: []string{"read", "g*", "todo"}}}
	for _, c := range []struct {
		name, parent, want string
		onlyReads          bool
	}{
		{" Explore", "*", "glob grep list read skill task", true},
		{"explore", "read bash", "read", true},
		{"mentor", "*", "", true},
		{"scout", "*", "browser webfetch websearch", false},
		{"scout", "read webfetch", "webfetch", true},
		{"fixer", "read edit todo", "edit read", false},
		{"reader", "*", "glob grep read", true},
	} {
		parent := all.Where(func(tool tools.Tool) bool { return toolset.Matches(strings.Fields(c.parent), tool.Name) })
		found, err := Find(c.name, parent, defined)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(all.Where(found.Gets).Names(), " "); got != c.want || found.OnlyReads() != c.onlyReads {
			t.Errorf("%s of %q: got %q, only reads %t", c.name, c.parent, got, found.OnlyReads())
		}
	}
}

func TestThereIsNoScoutWithoutWebTools(t *testing.T) {
	_, err := Find("scout", toolset.Set{tools.Read(nil)}, []library.Entry{{Name: "fixer"}})
	if err == nil || !strings.HasSuffix(err.Error(), "the subagents are [explore mentor fixer]") {
		t.Errorf("got %v", err)
	}
}
