package snapshot

import (
	"strings"
	"testing"
)

func TestHunksNameTheirFunction(t *testing.T) {
	for before, want := range map[string]string{
		"func a() {\n}\n\nfunc b(\n\tx int,\n) {\n\tif f(x) {\n\t\told\n\t}\n}\n":    "@@ func b(",
		"class A(B):\n  def a(s):\n    pass\n  def b(s):\n    if f(x):\n      old\n": "@@ def b(s):",
		"type A struct {\r\n\told int\r\n}\r\n":                                      "@@ type A struct {",
		"func a() {\n}\n\nvar old int\n":                                             "@@",
		"old":                                                                        "@@",
	} {
		diff, err := unified("a", "b", before, strings.Replace(before, "old", "new", 1))
		if header := strings.Split(withFunctionNames(diff, before), "\n")[2]; err != nil || !strings.HasSuffix(header, want) {
			t.Errorf("%q: got %q, %v; want %q", before, header, err, want)
		}
	}
}
