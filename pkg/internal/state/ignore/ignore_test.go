package ignore

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/gittest"
	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
)

type project struct{ gittest.Project }

func newProject(t *testing.T) project { return project{gittest.New(t, t.TempDir())} }

func (p project) files(rules *Rules) []string {
	p.T.Helper()
	var mu sync.Mutex
	var files []string
	p.Must(rules.Walk(context.Background(), func(f *Folder) (enter []Entry, err error) {
		mu.Lock()
		defer mu.Unlock()
		for _, e := range f.Entries {
			if !e.Ignored && e.Type == fs.ModeDir {
				enter = append(enter, e)
			} else if !e.Ignored {
				files = append(files, e.Path)
			}
		}
		return enter, f.Err
	}))
	slices.Sort(files)
	return files
}

// want checks the live rules, and then the same rules frozen and thawed.
func (p project) want(want ...string) {
	p.T.Helper()
	slices.Sort(want)
	live := Live(p.Root, p.Root, p.Env())
	if got := p.files(live); !slices.Equal(got, want) {
		p.T.Fatalf("live rules give\n%q, want\n%q", got, want)
	}
	frozen, err := live.Freeze()
	p.Must(err)
	thawed, err := Thaw(p.Root, frozen)
	p.Must(err)
	if got := p.files(thawed); !slices.Equal(got, want) {
		p.T.Fatalf("thawed rules give\n%q, want\n%q", got, want)
	}
}

func (p project) wantAsGit() {
	p.T.Helper()
	out := p.Git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
	p.want(strings.FieldsFunc(out, func(r rune) bool { return r == 0 })...)
}

func ignoreFiles() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "b", "ab", "d", "e", "B", ".o", "*", "*", "?", "é", " ", `\ `, `\*`, `\!`, `\#`, "#", `\`, "[", "]", "-",
		"[ab]", "[!a]", "[^b]", "[a-c]", "[]a]", "[a-]", "[c-a]", "[[:upper:]]", "[[:punct:]a]", "[[:no:]]", "[a/]", `[\]]`,
	})
	name := rapid.OneOf(rapid.SampledFrom([]string{"**", "*", "d", "e", "a", "***"}),
		rapid.Map(rapid.SliceOfN(piece, 1, 3), func(pieces []string) string {
			// Before 2.52, git takes "a**/b" for "a" and "**/b", against its manual.
			return strings.NewReplacer("***", "*", "**", "*").Replace(strings.Join(pieces, ""))
		}))
	line := rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "affix") }
		return pick("", "", "!") + pick("", "", "/") + strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "names"), "/") +
			pick("", "", "/") + pick("\n", "\r\n", "  \n", "\n\n")
	})
	return rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "bom") + strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, "lines"), "")
	})
}

func TestAgreesWithGitCheckIgnore(t *testing.T) {
	proptest.Seed(t)
	p := newProject(t)
	p.Git("init")
	p.Git("config", "core.ignorecase", "false")
	paths := []string{".gitignore", "d/.gitignore", "d/e/.gitignore"}
	for _, dir := range []string{"", "d/", "d/e/", "d/e/d/", "e/", "e/ab.d/"} {
		for _, name := range []string{"a", "b", "ab", "a.o", "B.o", "é", "a b", "a ", "*", "!a", "#a", "]", "-"} {
			paths = append(paths, dir+name)
		}
	}
	p.Touch(paths...)
	p.Git("add", "d/e/a.o", "b")
	rapid.Check(t, func(t *rapid.T) {
		p := project{gittest.Project{T: t, Root: p.Root, Home: p.Home}}
		for _, file := range append(paths[:3:3], ".git/info/exclude", filepath.Join(p.Home, ".config/git/ignore")) {
			p.Write(file, ignoreFiles().Draw(t, filepath.Base(file)))
		}
		cmd := exec.Command("git", "check-ignore", "-z", "--stdin")
		cmd.Dir, cmd.Env, cmd.Stdin = p.Root, p.Env(), strings.NewReader(strings.Join(paths, "\x00"))
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != 1 {
			t.Fatal(err)
		}
		ignored := strings.Split(string(out), "\x00")
		// check-ignore takes "*" for a pathspec that matches tracked files; ls-files does not.
		kept := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(ignored, path) })
		got := p.files(Live(p.Root, p.Root, p.Env()))
		for _, path := range paths {
			if !strings.Contains(path, "*") && slices.Contains(got, path) != slices.Contains(kept, path) {
				t.Fatalf("%q: git check-ignore keeps it: %v", path, slices.Contains(kept, path))
			}
		}
		p.wantAsGit()
	})
}

func TestTrackedFilesAreNeverIgnored(t *testing.T) {
	for name, setUp := range map[string][][]string{
		"version 2":   {{"init"}},
		"version 3":   {{"init"}, {"add", "-N", "a.c"}},
		"version 4":   {{"init"}, {"config", "index.version", "4"}},
		"split index": {{"init"}, {"config", "core.splitIndex", "true"}, {"config", "splitIndex.maxPercentChange", "100"}},
		"sha256":      {{"init", "--object-format=sha256"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			long := "out/" + strings.Repeat("n", 200)
			p.Write(".gitignore", "out/\n*.o\n")
			p.Write("out/.gitignore", "!*\n")
			p.Touch("a.c", "a.o", "b.o", long, "out/deep/kept", "out/deep/other", "out-2/c.o")
			for _, args := range setUp {
				p.Git(args...)
			}
			p.Git("add", "-f", long, "out/deep/kept")
			p.Git("update-index", "--force-write-index")
			p.Git("add", "-f", "a.o")
			p.want(".gitignore", "a.c", "a.o", long, "out/deep/kept")
		})
	}
}

func TestLinkedWorktreeSharesExcludesButNotTheIndex(t *testing.T) {
	p := newProject(t)
	p.Git("init")
	p.Git("commit", "--allow-empty", "-m", "first")
	p.Write(".git/info/exclude", "*.log\n")
	p.Git("worktree", "add", "../linked")
	p.Root = filepath.Join(p.Root, "..", "linked")
	p.Touch("a.log", "b.log", "c")
	p.Git("add", "-f", "b.log")
	p.want("b.log", "c")
}

func TestNestedRepositoryHasItsOwnRules(t *testing.T) {
	p := newProject(t)
	p.Git("init")
	p.Git("init", "inner")
	p.Write(".gitignore", "*.log\n")
	p.Write("inner/.git/info/exclude", "*.tmp\n")
	p.Touch("a.log", "a.tmp", "inner/a.log", "inner/a.tmp", "inner/b.tmp")
	p.Git("-C", "inner", "add", "-f", "b.tmp")
	p.want(".gitignore", "a.tmp", "inner/a.log", "inner/b.tmp")
}

func TestRootBelowTheTopOfItsRepository(t *testing.T) {
	p := newProject(t)
	p.Git("init")
	p.Write(".gitignore", "/app/out\n*.o\n/private\n")
	p.Touch("app/out", "app/a.o", "app/b.o", "app/main.c", "private/a.o")
	p.Git("add", "-f", "app/b.o")
	top := p.Root
	p.Root = filepath.Join(top, "app")
	p.want("b.o", "main.c")
	p.Root = filepath.Join(top, "private")
	p.want("a.o")
}

func TestUsersGitSettings(t *testing.T) {
	for name, config := range map[string]string{
		"plain":        "[core]\n\texcludesfile = ~/my ignore # mine\n",
		"as saved":     "\uFEFF[Core]\r\n\r\n ExcludesFile=\"~/my ignore\"\r\n",
		"include":      "[include] path = more\n",
		"if gitdir":    "[includeIf \"gitdir:project/\"]\npath = ~/more\n",
		"other dir":    "[includeIf \"gitdir:other/\"]\npath = ~/more\n",
		"subsection":   "[core \"x\"]\nexcludesfile = ~/my ignore\n",
		"switched off": "[core]\nexcludesfile =\n",
	} {
		for _, ignoreCase := range []string{"false", "true"} {
			t.Run(name+"/"+ignoreCase, func(t *testing.T) {
				p := newProject(t)
				p.Git("init")
				p.Git("config", "core.ignorecase", ignoreCase)
				p.Write(filepath.Join(p.Home, ".gitconfig"), config)
				p.Write(filepath.Join(p.Home, "more"), "[core]\nexcludesFile = ~/my ignore\n")
				p.Write(filepath.Join(p.Home, "my ignore"), "*.swp\n")
				p.Write(filepath.Join(p.Home, ".config/git/ignore"), "*.bak\n")
				p.Touch("a.swp", "b.SWP", "c.bak", "d")
				p.wantAsGit()
			})
		}
	}
}

func TestStateIsOutsideTheTreeWhateverItsIgnoreFileSays(t *testing.T) {
	p := newProject(t)
	p.Write(".CodePapr/.gitignore", "config.toml\n")
	for _, name := range []string{"project.sqlite", "project.sqlite-wal", "snapshots/pack", "spill/1", "tui/h", "host.log.1", "host.lock", "config.toml", "skills/tui/SKILL.md"} {
		p.Touch(".CodePapr/" + name)
	}
	p.Touch("spill/x")
	p.want(".CodePapr/config.toml", ".CodePapr/skills/tui/SKILL.md", "spill/x")
}

func TestLinksAreNotFollowed(t *testing.T) {
	p := newProject(t)
	p.Write(filepath.Join(p.Home, "rules"), "*\n")
	p.Must(os.Symlink(filepath.Join(p.Home, "rules"), filepath.Join(p.Root, ".gitignore")))
	p.Must(os.Symlink(p.Home, filepath.Join(p.Root, "away")))
	p.want(".gitignore", "away")
}

func TestManyWildcardsDoNotHang(t *testing.T) {
	p := newProject(t)
	name := strings.Repeat("a/", 40) + strings.Repeat("a", 200)
	p.Write(".gitignore", strings.Repeat("*a", 40)+"*b*\n"+strings.Repeat("**/a/", 20)+"b\n")
	p.Touch(name)
	p.want(".gitignore", name)
}
