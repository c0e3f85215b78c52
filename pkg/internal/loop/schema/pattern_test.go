package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestPatternsAreJavaScripts(t *testing.T) {
	for _, c := range []struct{ pattern, fits, not string }{
		{`^(?!\.)[a-z.]+$`, "a.b", ".ab"},
		{`^(?!\.)[a-z.]+$`, "ab", "ab\n"},
		{`^(?=.*\d)(?<!x)\w+$`, "a1", "a١"},
		{`^(a|b)\1$`, "aa", "ab"},
		{`^(?<q>['"]).*\k<q>$`, `'a'`, `'a"`},
		{`^[\u0041-\u005A]\u{1F600}\cJ$`, "A😀\n", "a😀\n"},
		{`^a{1001,2000}$`, strings.Repeat("a", 1001), "a"},
		{`^\S+$`, "é😀", "a\u00a0b"},
		{`^[\s-x]+$`, "\u3000-x\v", "a"},
		{`^[\w-\s]+$`, "a- ", "!"},
		{`^(?!x)[\w\s-]+$`, "a- ", "!"},
		{`^[^\S\n]$`, "\u00a0", "\n"},
		{`^.[.]\.$`, "a..", "\r.."},
		{`^[^]$`, "\n", "ab"},
		{`^\p{Script=Greek}\p{Letter}$`, "αb", "ab"},
		{`^(?!x)\p{Lu}\p{sc=Greek}$`, "Aα", "aα"},
		// Go's own syntax still works.
		{`(?is)^[[:alpha:].].\Q.\E[^]]\z`, "A\n.a", "A\n.]"},
	} {
		s := compiled(t, `{"pattern":`+quoted(c.pattern)+`}`)
		if _, err := s.Check(t.Context(), quoted(c.fits)); err != nil {
			t.Errorf("%s refuses %q: %v", c.pattern, c.fits, err)
		}
		if _, err := s.Check(t.Context(), quoted(c.not)); err == nil {
			t.Errorf("%s takes %q", c.pattern, c.not)
		}
	}
}

func TestABrokenPatternIsRefusedAsItWasWritten(t *testing.T) {
	if _, err := Compile([]byte(`{"pattern":"(?!.a"}`)); err == nil || !strings.Contains(err.Error(), "`(?!.a`") {
		t.Errorf("got %v", err)
	}
}

func TestEndlessBacktrackingIsStopped(t *testing.T) {
	s := compiled(t, `{"not":{"pattern":"^(?!x)(a+)+$"}}`)
	if _, err := s.Check(t.Context(), quoted(strings.Repeat("a", 60)+"!")); err == nil || err.Error() != errTooSlow.Error() {
		t.Errorf("got %v", err)
	}
}
