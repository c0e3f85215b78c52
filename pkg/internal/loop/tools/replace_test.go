package tools

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
)

func TestReplace(t *testing.T) {
	for _, c := range []struct{ name, file, old, with, want string }{
		{"LF text in a CRLF file", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		{"CRLF text in an LF file", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"mixed line ends", "a\nb\r\nc\n", "b", "x\ny", "a\nx\r\ny\r\nc\n"},
		{"last line without an end", "a\r\nb", "b", "x\ny", "a\r\nx\r\ny"},
		{"line 1 after a BOM", "\uFEFFa\r\nb\r\n", "a\n", "x\n", "\uFEFFx\r\nb\r\n"},
		{"BOM in old_string", "\uFEFFa\n", "\uFEFFa", "x", "\uFEFFx\n"},
		{"Latin-1 elsewhere", "caf\xe9\nb\n", "b", "e", "caf\xe9\ne\n"},
		{"part of the indentation", "if a:\n        x\n", "    x", "    x\n\n    y", "if a:\n        x\n\n        y\n"},
		{"part of the indentation and of the line", "\t\tf(1)\n", "\tf(", "\tg()\n\tf(", "\t\tg()\n\t\tf(1)\n"},
		{"deletion with part of the indentation", "    x\n    y\n", "  x\n", "", "    y\n"},
		{"only the first line without indentation", "    x\n", "x", "x\n    y", "    x\n    y\n"},
		{"a block is closed", "\tx\n}\n", "x", "x\n}\nf() {", "\tx\n}\nf() {\n}\n"},
		{"trailing space", "a  \nb\t\nc\n", "a\nb\n", "a\nx\n", "a  \nx\nc\n"},
		{"spaces for tabs", "\tif a {\n\t\tb\n\t}\n", "    if a {\n        b\n    }", "    if a {\n        for {\n            b\n        }\n    }", "\tif a {\n\t\tfor {\n\t\t\tb\n\t\t}\n\t}\n"},
		{"tabs for spaces", "    a\n", "\ta", "\tif b:\n\t\ta", "    if b:\n        a\n"},
		{"no indentation", "    a\n    b\n", "a\nb", "if x:\n    a\nb", "    if x:\n        a\n    b\n"},
		{"too much indentation", "  a\n", "      a", "      a\n    b", "  a\nb\n"},
		{"loose deletion", "a\r\n\tb\r\nc\r\n", "  b\n", "", "a\r\nc\r\n"},
		{"exact wins over loose", "a \na\n", "a\n", "x\n", "a \nx\n"},
	} {
		if got, err := replace(c.file, c.old, c.with, false); got.text != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got.text, err, c.want)
		}
	}
}

func TestReplaceSaysWhyItFailed(t *testing.T) {
	for _, c := range []struct{ file, old, want string }{
		{"a\nb\na\n", "a", "2 times, first at lines 1 and 3"},
		{"}\n}\n}\n", "}\n}", "2 times"},
		{"\ta\n\t\ta\n", "  a", "2 times"},
		{"x\n\treturn a + b\ny\n", "return a - b", "lines 2-2, is:\n\treturn a + b"},
		{"abc\n", "zzz", "read the file again"},
		{"", " ", "not found"},
		{"abc", "", "empty"},
		{"x\nsay(a\u00a0b)\n", "a b", "line 2 has U+00A0"},
		{"\ta\u200b\n\tit’s\n", "  a\n  it's", "line 1 has U+200B, line 2 has U+2019"},
		{"a b\n", "a\u202fb", "old_string has U+202F"},
		{"caf\xe9\n", "caf\uFFFD", "not UTF-8"},
		{"new", "new", "the same"},
	} {
		if _, err := replace(c.file, c.old, "new", false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %q", c.old, c.file, err, c.want)
		}
	}
}

func TestReplaceRefusesWhatWouldDamageTheFile(t *testing.T) {
	for _, c := range []struct{ file, with, want string }{
		{"caf\xe9\nx\n", "é", "not UTF-8"},
		{"if a:\n    x\n", "x\ny", `line 2 is indented by "    "`},
	} {
		if _, err := replace(c.file, "x", c.with, false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %q", c.with, c.file, err, c.want)
		}
	}
}

func TestReplaceTreatsAWindowsFileAsItsCleanTwin(t *testing.T) {
	proptest.Seed(t)
	asSaved := func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") }
	text := func(n int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("aé \t\n")), 0, n, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		file := text(40).Draw(t, "file") + "\n"
		old, with := text(5).Draw(t, "old"), text(9).Draw(t, "new")
		clean, cleanErr := replace(file, old, with, true)
		saved, savedErr := replace(asSaved(file), old, with, true)
		if (cleanErr == nil) != (savedErr == nil) || cleanErr == nil && saved.text != asSaved(clean.text) {
			t.Fatalf("clean: %q, %v; saved: %q, %v", clean.text, cleanErr, saved.text, savedErr)
		}
		mayReindent := strings.Contains(old+with, "\n") && regexp.MustCompile(`(?m)^[ \t]+`+old).MatchString(file)
		if !mayReindent && old != "" && old != with && strings.Contains(file, old) && clean.text != strings.ReplaceAll(file, old, with) {
			t.Fatalf("got %q, %v", clean.text, cleanErr)
		}
	})
}
