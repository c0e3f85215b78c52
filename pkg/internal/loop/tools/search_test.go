package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
	"github.com/codepapr/codepapr/protocol"
)

func searchTree(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func searchEnv(t testing.TB, root, dir string) *Env {
	files, err := workspace.New(root, protocol.Caller{Dir: filepath.Join(root, dir)}, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = files.Close() })
	return &Env{Files: files}
}

// runSearch returns what the model would read.
func runSearch(t testing.TB, tool Tool, pattern, path string) string {
	input, _ := json.Marshal(globArgs{pattern, path})
	if tool.Name == "list" {
		input, _ = json.Marshal(listArgs{path})
	}
	result, err := tool.Run(t.Context(), input)
	if _, denied := errors.AsType[*agent.Denied](err); denied {
		return "denied"
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func TestSearchTools(t *testing.T) {
	root := searchTree(t, map[string]string{
		".gitignore": "*.log\nvendor/\n", ".git/config": "hit", ".CodePapr/spill/1": "hit",
		"a.go": "\uFEFFhit\r\nmiss\r\nhit", "binary": "hit\x00", "a.log": "hit", "vendor/v.go": "hit",
		"src/b.go": "miss\nHIT\nhit\n", "src/b.log": "hit", "src/deep/c\n.go": "caf\xe9",
	})
	if err := errors.Join(os.Symlink(searchTree(t, map[string]string{"o.go": "hit"}), filepath.Join(root, "away")),
		exec.Command("mkfifo", filepath.Join(root, "fifo")).Run()); err != nil {
		t.Fatal(err)
	}
	top, src := searchEnv(t, root, ""), searchEnv(t, root, "src")
	for _, c := range []struct {
		tool                Tool
		pattern, path, want string
	}{
		{List(top), "", "", ".CodePapr/\n.gitignore\na.go\naway@\nbinary\nfifo\nsrc/\n[2 ignored]"},
		{List(src), "", "", "b.go\ndeep/\n[1 ignored]"},
		{List(top), "", "a.go", "error: a.go is not a folder"},
		{List(top), "", "none", "error: none: no such file or directory"},
		{List(top), "", "away", "denied"},
		{Glob(top), "**/*.go", "", "a.go\nsrc/b.go\n\"src/deep/c\\n.go\"\n"},
		{Glob(top), "./*/*.{go,log}", "", "src/b.go\n"},
		{Glob(top), filepath.Join(root, "src/*"), "", "src/b.go\n"},
		{Glob(src), "*.go", "..", "../a.go\n"},
		{Glob(top), "b.go", "", "[no files match; **/ also looks in subfolders]"},
		{Glob(top), "none/*", "", "[no files match: there is no folder none]"},
		{Glob(top), "a[", "", `error: "a[" is not a valid glob`},
		{Glob(top), "../*", "", "denied"},
		{Glob(top), "away/*", "", "denied"},
		{Grep(top), "^hit$", "", "a.go:1:hit\na.go:3:hit\nsrc/b.go:3:hit\n"},
		{Grep(src), "(?i)hit", "", "b.go:2:HIT\nb.go:3:hit\n"},
		{Grep(top), "caf", "", "\"src/deep/c\\n.go\":1:caf\uFFFD [not UTF-8]\n"},
		{Grep(top), "hit", "vendor", "vendor/v.go:1:hit\n"},
		{Grep(top), "hit", ".CodePapr/spill/1", ".CodePapr/spill/1:1:hit\n"},
		{Grep(top), "nowhere", "", noLinesMatch},
		{Grep(top), "hit", "fifo", "error: fifo: is not a regular file"},
		{Grep(top), "hit", "binary", "error: binary: " + workspace.ErrBinary.Error()},
		{Grep(top), "hit", ".git", "error: .git is git's own folder, which is not searched"},
		{Grep(top), "hit", "away/o.go", "denied"},
		{Grep(top), "f(", "", "error: error parsing regexp: missing closing ): `f(`; put a backslash before a special character to find it as it is"},
	} {
		if got := runSearch(t, c.tool, c.pattern, c.path); got != c.want {
			t.Errorf("%s %q in %q gives\n%q, want\n%q", c.tool.Name, c.pattern, c.path, got, c.want)
		}
	}
}

func TestSearchHonoursTheCallersGlobalExcludes(t *testing.T) {
	env := searchEnv(t, searchTree(t, map[string]string{"a.go": "hit", "a.swp": "hit"}), "")
	if got := runSearch(t, Glob(env), "*", ""); got != "a.go\na.swp\n" {
		t.Errorf("with no home folder: %q", got)
	}
	env.Vars = protocol.Env{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + searchTree(t, map[string]string{".config/git/ignore": "*.swp\n"})}
	if got := runSearch(t, Glob(env), "*", ""); got != "a.go\n" {
		t.Errorf("with *.swp excluded: %q", got)
	}
}

func TestGrepCutsALongLineAndCountsAcrossChunks(t *testing.T) {
	filler := strings.Repeat("é", 1<<19)
	text := strings.Repeat("filler\n", 50_000) + filler + "needle" + filler + "\nneedle\n"
	got := runSearch(t, Grep(searchEnv(t, searchTree(t, map[string]string{"min.js": text}), "")), "needle", "")
	want := "min.js:50001:" + filler[:100] + "needle" + filler[:194] + " [cut from a line of 2097158 bytes]\nmin.js:50002:needle\n"
	if got != want {
		t.Fatalf("%.1000q", got)
	}
}

func TestGrepShowsTheFirstLinesInOrder(t *testing.T) {
	files, want := map[string]string{}, ""
	for i := range 40 {
		name := fmt.Sprintf("d%02d/f", i)
		files[name] = strings.Repeat("x\n", 50) + strings.Repeat(strings.Repeat("y", grepLineWidth)+"\n", 10)
		for line := 1; line <= 50 && i < maxGrepLines/50; line++ {
			want += fmt.Sprintf("%s:%d:x\n", name, line)
		}
	}
	grep := Grep(searchEnv(t, searchTree(t, files), ""))
	if got := runSearch(t, grep, "x", ""); got != want+"[only the first 300 are shown; narrow the search]" {
		t.Error(got)
	}
	if got := runSearch(t, grep, "y", ""); len(got) > maxOutput || !strings.HasSuffix(got, "narrow the search]") {
		t.Errorf("%d bytes", len(got))
	}
}

func TestLiteralsNeverHideAMatch(t *testing.T) {
	proptest.Seed(t)
	joined := func(most int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, "") })
	}
	patterns := joined(4, "a", "B", "k", "é", "(?i)", "(?i:aK)", "(a|Bk)", "(ab|)", "|", "a?", "B+", "(ab){0,2}", "^", "$", ".", `\n`, "\uFFFD")
	texts := joined(60, "a", "A", "b", "B", "k", "\u212a", "é", "É", "\xff", "\n", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		for _, pattern := range rapid.SliceOfN(patterns, 20, 20).Draw(t, "patterns") {
			matcher, err := newLineMatcher(pattern)
			if err != nil {
				t.Fatal(err)
			}
			var got, want []string
			for _, line := range matcher.lines([]byte(text), new([]byte)) {
				got = append(got, string(line))
			}
			plain := regexp.MustCompile(pattern)
			for line := range strings.Lines(text) {
				if line = strings.TrimRight(line, "\r\n"); plain.MatchString(line) {
					want = append(want, line)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%q finds %q, want %q", pattern, got, want)
			}
		}
	})
}

// BenchmarkSearch sets grep and glob against ripgrep on Go's standard library.
func BenchmarkSearch(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	root := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	env := searchEnv(b, root, "")
	runSearch(b, Grep(env), "ErrShortWrite", "") // so that neither side pays for the disk
	compare := func(tool Tool, pattern string, flags ...string) {
		b.Run(tool.Name+" "+pattern, func(b *testing.B) {
			var theirs time.Duration
			for b.Loop() {
				if got := runSearch(b, tool, pattern, ""); !strings.Contains(got, ".go") {
					b.Fatal(got)
				}
				b.StopTimer()
				start := time.Now()
				if _, err := exec.Command("rg", slices.Concat([]string{"--no-config", "--hidden"}, flags, []string{pattern, root})...).Output(); err != nil {
					b.Fatal(err)
				}
				theirs += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(theirs), "ours/ripgrep")
		})
	}
	for _, pattern := range []string{"ErrShortWrite", `func \w+Deadline\(`, "(?i)deadlineexceeded", "ErrShortWrite|NewSectionReader", "return err", `\b[A-Z]{25}\b`} {
		compare(Grep(env), pattern, "-n")
	}
	compare(Glob(env), "**/*reader*.go", "--files", "-g")
}

func TestBracketsInAGlobAlsoMatchThemselves(t *testing.T) {
	glob := Glob(searchEnv(t, searchTree(t, map[string]string{"r/[slug]/a.ts": "", "r/[[...all]]/b.js": "", "r/(x)/[id].ts": ""}), ""))
	for pattern, want := range map[string]string{
		"r/[slug]/*.ts": "r/[slug]/a.ts\n", `r/\[slug\]/*.ts`: "r/[slug]/a.ts\n", "r/[[...all]]/*.[jt]s": "r/[[...all]]/b.js\n",
		"**/[id].ts": "r/(x)/[id].ts\n", "r/{[slug],none}/a.ts": "r/[slug]/a.ts\n", "**/[!a].js": "r/[[...all]]/b.js\n",
	} {
		if got := runSearch(t, glob, pattern, ""); got != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}

func TestGrepFiltersFilesAndShowsContext(t *testing.T) {
	grep := Grep(searchEnv(t, searchTree(t, map[string]string{
		"a.go": "1\r\n2\r\nhit\r\n4\r\nhit\r\n6\r\n7\r\n8\r\nhit", "src/b.md": "hit\n2\n3\n", "wide": "\xff\xfe1\x00\n\x00h\x00i\x00t\x00",
	}), ""))
	for input, want := range map[string]string{
		`"glob":"*.go","context":1`:       "a.go-2-2\na.go:3:hit\na.go-4-4\na.go:5:hit\na.go-6-6\na.go-8-8\na.go:9:hit\n",
		`"glob":"*.md","context":1`:       "src/b.md:1:hit\nsrc/b.md-2-2\n",
		`"glob":"src/*.md","path":"src"`:  "src/b.md:1:hit\n",
		`"glob":"!*.{go,md}"`:             "wide:2:hit\n",
		`"path":"wide","context":1000000`: "wide-1-1\nwide:2:hit\n",
	} {
		if got, err := grep.Run(t.Context(), json.RawMessage(`{"pattern":"hit",`+input+`}`)); got.Text != want {
			t.Errorf("%s gives %q, %v; want %q", input, got.Text, err, want)
		}
	}
}
