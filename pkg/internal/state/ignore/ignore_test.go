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

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
	"github.com/codepapr/codepapr/protocol"
)

// A project is a work tree with a home folder of its own.
type project struct {
	rapid.TB
	root, home string
}

func newProject(t *testing.T) project {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := project{t, filepath.Join(base, "project"), filepath.Join(base, "home")}
	p.must(os.Mkdir(p.root, 0o755))
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) env() protocol.Env {
	return protocol.Env{"HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
}

func (p project) write(name, text string) {
	p.Helper()
	path := absFrom(p.root, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(text), 0o644))
}

func (p project) touch(names ...string) {
	for _, name := range names {
		p.write(name, "x")
	}
}

func (p project) git(args ...string) string {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.root, p.env()
	out, err := cmd.Output()
	if err != nil {
		p.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

func (p project) files(rules *Rules) []string {
	p.Helper()
	var mu sync.Mutex
	var files []string
	p.must(rules.Walk(context.Background(), func(f *Folder) (enter []Entry, err error) {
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
	p.Helper()
	slices.Sort(want)
	live := Live(p.root, p.root, p.env())
	if got := p.files(live); !slices.Equal(got, want) {
		p.Fatalf("live rules give\n%q, want\n%q", got, want)
	}
	frozen, err := live.Freeze()
	p.must(err)
	thawed, err := Thaw(p.root, frozen)
	p.must(err)
	if got := p.files(thawed); !slices.Equal(got, want) {
		p.Fatalf("thawed rules give\n%q, want\n%q", got, want)
	}
}

func (p project) wantAsGit() {
	p.Helper()
	out := p.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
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
	p.git("init")
	p.git("config", "core.ignorecase", "false")
	paths := []string{".gitignore", "d/.gitignore", "d/e/.gitignore"}
	for _, dir := range []string{"", "d/", "d/e/", "d/e/d/", "e/", "e/ab.d/"} {
		for _, name := range []string{"a", "b", "ab", "a.o", "B.o", "é", "a b", "a ", "*", "!a", "#a", "]", "-"} {
			paths = append(paths, dir+name)
		}
	}
	p.touch(paths...)
	p.git("add", "d/e/a.o", "b")
	rapid.Check(t, func(t *rapid.T) {
		p := project{t, p.root, p.home}
		for _, file := range append(paths[:3:3], ".git/info/exclude", filepath.Join(p.home, ".config/git/ignore")) {
			p.write(file, ignoreFiles().Draw(t, filepath.Base(file)))
		}
		cmd := exec.Command("git", "check-ignore", "-z", "--stdin")
		cmd.Dir, cmd.Env, cmd.Stdin = p.root, p.env(), strings.NewReader(strings.Join(paths, "\x00"))
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != 1 {
			t.Fatal(err)
		}
		ignored := strings.Split(string(out), "\x00")
		// check-ignore takes "*" for a pathspec that matches tracked files; ls-files does not.
		kept := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(ignored, path) })
		got := p.files(Live(p.root, p.root, p.env()))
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
			p.write(".gitignore", "out/\n*.o\n")
			p.write("out/.gitignore", "!*\n")
			p.touch("a.c", "a.o", "b.o", long, "out/deep/kept", "out/deep/other", "out-2/c.o")
			for _, args := range setUp {
				p.git(args...)
			}
			p.git("add", "-f", long, "out/deep/kept")
			p.git("update-index", "--force-write-index")
			p.git("add", "-f", "a.o")
			p.want(".gitignore", "a.c", "a.o", long, "out/deep/kept")
		})
	}
}

func TestTracked(t *testing.T) {
	p := newProject(t)
	app := filepath.Join(p.root, "app")
	expect := func(name string, want bool) {
		t.Helper()
		if got := Tracked(app, filepath.Join(app, name)); got != want {
			t.Errorf("Tracked(%s) = %v", name, got)
		}
	}
	p.touch("app/state/db", "app/state/other", "app/deleted")
	p.must(os.Symlink("state", filepath.Join(app, "link")))
	expect("state/db", false)
	p.git("init")
	p.git("config", "core.ignorecase", "false")
	p.git("add", "app/state/db", "app/deleted")
	p.must(os.Remove(filepath.Join(app, "deleted")))
	for name, want := range map[string]bool{
		"state/db": true, "link/db": true, "deleted": true,
		"state/other": false, "state": false, "STATE/db": false, "../../app/state/db": false,
	} {
		expect(name, want)
	}
	p.git("config", "core.ignorecase", "true")
	expect("STATE/db", true)
}

func TestDamagedIndexGivesOnlyItsWholePaths(t *testing.T) {
	p := newProject(t)
	p.git("init")
	p.touch("one", "only/two")
	p.git("add", ".")
	for _, version := range []string{"2", "4"} {
		p.git("update-index", "--index-version", version)
		index := readGitFile(filepath.Join(p.root, ".git", "index"))
		for size := range index {
			if paths, _ := parseIndex(index[:size], sha1Size); !slices.Equal(paths, []string{"one", "only/two"}[:len(paths)]) {
				t.Fatalf("version %s, %d bytes: %q", version, size, paths)
			}
		}
	}
}

func TestLinkedWorktreeSharesExcludesButNotTheIndex(t *testing.T) {
	p := newProject(t)
	p.git("init")
	p.git("commit", "--allow-empty", "-m", "first")
	p.write(".git/info/exclude", "*.log\n")
	p.git("worktree", "add", "../linked")
	p.root = filepath.Join(p.root, "..", "linked")
	p.touch("a.log", "b.log", "c")
	p.git("add", "-f", "b.log")
	p.want("b.log", "c")
}

func TestNestedRepositoryHasItsOwnRules(t *testing.T) {
	p := newProject(t)
	p.git("init")
	p.git("init", "inner")
	p.write(".gitignore", "*.log\n")
	p.write("inner/.git/info/exclude", "*.tmp\n")
	p.touch("a.log", "a.tmp", "inner/a.log", "inner/a.tmp", "inner/b.tmp")
	p.git("-C", "inner", "add", "-f", "b.tmp")
	p.want(".gitignore", "a.tmp", "inner/a.log", "inner/b.tmp")
}

func TestRootBelowTheTopOfItsRepository(t *testing.T) {
	p := newProject(t)
	p.git("init")
	p.write(".gitignore", "/app/out\n*.o\n/private\n")
	p.touch("app/out", "app/a.o", "app/b.o", "app/main.c", "private/a.o")
	p.git("add", "-f", "app/b.o")
	top := p.root
	p.root = filepath.Join(top, "app")
	p.want("b.o", "main.c")
	p.root = filepath.Join(top, "private")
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
				p.git("init")
				p.git("config", "core.ignorecase", ignoreCase)
				p.write(filepath.Join(p.home, ".gitconfig"), config)
				p.write(filepath.Join(p.home, "more"), "[core]\nexcludesFile = ~/my ignore\n")
				p.write(filepath.Join(p.home, "my ignore"), "*.swp\n")
				p.write(filepath.Join(p.home, ".config/git/ignore"), "*.bak\n")
				p.touch("a.swp", "b.SWP", "c.bak", "d")
				p.wantAsGit()
			})
		}
	}
}

func TestStateIsOutsideTheTreeWhateverItsIgnoreFileSays(t *testing.T) {
	p := newProject(t)
	p.write(".CodePapr/.gitignore", "config.toml\n")
	for _, name := range []string{"project.sqlite", "project.sqlite-wal", "snapshots/pack", "spill/1", "tui/h", "host.log.1", "config.toml", "skills/tui/SKILL.md"} {
		p.touch(".CodePapr/" + name)
	}
	p.touch("spill/x")
	p.want(".CodePapr/config.toml", ".CodePapr/skills/tui/SKILL.md", "spill/x")
}

func TestLinksAreNotFollowed(t *testing.T) {
	p := newProject(t)
	p.write(filepath.Join(p.home, "rules"), "*\n")
	p.must(os.Symlink(filepath.Join(p.home, "rules"), filepath.Join(p.root, ".gitignore")))
	p.must(os.Symlink(p.home, filepath.Join(p.root, "away")))
	p.want(".gitignore", "away")
}

func TestManyWildcardsDoNotHang(t *testing.T) {
	p := newProject(t)
	name := strings.Repeat("a/", 40) + strings.Repeat("a", 200)
	p.write(".gitignore", strings.Repeat("*a", 40)+"*b*\n"+strings.Repeat("**/a/", 20)+"b\n")
	p.touch(name)
	p.want(".gitignore", name)
}
