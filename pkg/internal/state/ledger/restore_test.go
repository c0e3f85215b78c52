package ledger

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

// watchedStep is step for a run that starts commands.
func (p *project) watchedStep(runID string, work func()) (warnings string) {
	p.Helper()
	step := p.begin(session, runID)
	p.must(step.WatchUnkept(p.Context()))
	work()
	p.must(step.EndNow(nil))
	return strings.Join(step.Warnings(), "\n")
}

func (p *project) undo() Restored {
	p.Helper()
	result, err := p.Undo(p.Context(), session, nil)
	p.must(err)
	result.Report(func() bool { return true })
	return result
}

func (p *project) move(from, to string) {
	p.Helper()
	p.must(os.Rename(p.path(from), p.path(to)))
}

// messyRun makes a good run and then a random one, which also moves an ignored
// file. It returns the trees before and after the second, and how many writes its undo takes at least.
func (p *project) messyRun(r *rand.Rand) (before, after map[string]file, writes int) {
	p.write(".gitignore", "/app/local.db\n")
	p.write("app/local.db", "the only copy")
	p.write("locked/file", "0")
	p.must(os.Chmod(p.path("locked"), 0o555))
	p.step("good", func() { p.write("good", "1") })
	before = p.tree()
	for i := range 2 {
		p.watchedStep("run", func() {
			p.scramble(r, 12)
			p.write("locked/file", "1")
			p.move([]string{"app", "middle"}[i], []string{"middle", "service"}[i])
		})
	}
	changes, err := p.Changes(p.Context(), session, "run")
	p.must(err)
	return before, p.tree(), len(changes)
}

func TestTheNextCallFinishesAKilledRestore(t *testing.T) {
	eachSeed(t, func(p *project, _ uint64, r *rand.Rand) {
		before, _, writes := p.messyRun(r)
		// killed runs work until its random write. No later write happens, not even a deferred one.
		killed := func(writes int, work func()) (wasKilled bool) {
			p.Ledger = Open(p.store.Steps, snapshot.Open(p.root, filepath.Join(p.state, "snapshots")))
			p.snapshots.Fault = func() error {
				if writes--; writes < 0 {
					panic("killed")
				}
				return nil
			}
			defer func() { wasKilled = recover() == "killed" }()
			work()
			return false
		}
		if !killed(r.IntN(writes), func() { p.undo() }) {
			p.Fatal("the undo ended before the kill")
		}
		killed(r.IntN(2*writes), func() { p.must(p.Recover()) })
		p.restart()
		p.wantTree(before)
		// The caller that was killed tries again, which must not undo the undo.
		if again := p.undo(); again.RunID != "run" || again.Err() != nil {
			p.Fatalf("%+v", again)
		}
		p.wantTree(before)
		if redo := p.undo(); !strings.HasPrefix(redo.RunID, "undo_") {
			p.Fatalf("%+v", redo)
		}
		p.want("locked/file", "1")
	})
}

func TestTheNextUndoFinishesARestoreThatRanOutOfSpace(t *testing.T) {
	eachSeed(t, func(p *project, seed uint64, r *rand.Rand) {
		before, _, writes := p.messyRun(r)
		// The disk is full for one write, or from one write on.
		first, count := r.IntN(writes), 0
		p.snapshots.Fault = func() error {
			if count++; count == first+1 || count > first && seed%2 == 0 {
				return syscall.ENOSPC
			}
			return nil
		}
		err := p.undo().Err()
		if p.snapshots.Fault = nil; err == nil && seed%2 == 0 {
			p.Fatal("it reported success on a full disk")
		}
		if err != nil {
			if again := p.undo(); !strings.Contains(err.Error(), "no space left") || again.RunID != "run" || again.Err() != nil {
				p.Fatalf("after %v: %+v", err, again)
			}
		}
		p.wantTree(before)
	})
}

func TestAnUndoThatItsCallerNeverHeardOfIsReportedAgain(t *testing.T) {
	p := newProject(t)
	p.step("run", func() { p.write("a", "1") })
	result, err := p.Undo(t.Context(), session, nil)
	p.must(err)
	result.Report(func() bool { return false })
	result, err = p.Undo(t.Context(), session, nil)
	if p.want("a", ""); err != nil || result.RunID != "run" || !slices.Equal(result.Paths, []string{"a"}) {
		t.Fatalf("%+v, %v", result, err)
	}
	result.Report(func() bool {
		p.undo() // a quick caller
		return true
	})
	p.want("a", "1")
}

func TestAnEditAfterAKillIsNotOverwritten(t *testing.T) {
	p := newProject(t)
	p.write("a", "0")
	p.write("b", "0")
	p.step("run", func() { p.write("a", "1"); p.write("b", "1") })
	p.snapshots.Fault = func() error { return syscall.EIO }
	if p.undo().Err() == nil {
		t.Fatal("it reported success")
	}
	p.write("b", "user")
	p.restart()
	if result := p.undo(); !slices.Equal(result.Paths, []string{"a"}) || len(result.Left) != 1 || result.Err() != nil {
		t.Fatalf("%+v", result)
	}
	p.want("b", "user")
}

func TestWhatWasIgnoredIsMovedBackOrLeft(t *testing.T) {
	for name, c := range map[string]struct {
		work func(p *project)
		// warned is a part of the step's warning, and left the path that cannot go back.
		warned, left string
	}{
		"with its folder":         {func(p *project) { p.move("app", "service") }, `"app/local.db" was moved to "service/local.db"`, ""},
		"a file in its way":       {func(p *project) { p.move("app", "service"); p.write("app", "file") }, "service/local.db", ""},
		"renamed":                 {func(p *project) { p.move(".env", ".env.bak") }, `".env" was moved to ".env.bak"`, ""},
		"a whole folder":          {func(p *project) { p.move("data", "kept") }, `"data" was moved to "kept"`, ""},
		"out of its folder":       {func(p *project) { p.move("data/deep/set", "set") }, `"data/deep/set" was moved`, ""},
		"over a tracked file":     {func(p *project) { p.move(".env", "app/code") }, `".env" was moved`, ""},
		"a nested repository":     {func(p *project) { p.move("nested", "nested2") }, `the repository "nested/.git" was moved to "nested2/.git"`, ""},
		"the root's repository":   {func(p *project) { p.move(".git", "git.bak") }, `the repository ".git" was moved`, ""},
		"still ignored":           {func(p *project) { p.move("app", "service"); p.move(".env", "service/.env") }, "local.db", ""},
		"copied, then removed":    {func(p *project) { p.write("new/local.db", "rows"); p.must(os.Remove(p.path("app/local.db"))) }, `"new/local.db"`, ""},
		"a link at its old name":  {func(p *project) { p.move("app", "service"); p.must(os.Symlink("service", p.path("app"))) }, `"service/local.db"`, ""},
		"backed up, then removed": {func(p *project) { p.write(".env.bak", "secret"); p.must(os.Remove(p.path(".env"))) }, `".env.bak"`, ""},
		"backed up, then edited":  {func(p *project) { p.write(".env.bak", "secret"); p.write(".env", "new") }, `".env.bak"`, ".env.bak"},
		"its place is taken":      {func(p *project) { p.move(".env", ".env.bak"); p.write(".env", "new") }, ".env.bak", ".env.bak"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			for name, text := range map[string]string{
				".gitignore": "/app/local.db\n.env\n/data/\n", "app/local.db": "rows", "app/code": "0", ".env": "secret",
				"data/deep/set": "numbers", "nested/.git/HEAD": "ref", "nested/file": "0",
			} {
				p.write(name, text)
			}
			p.git("init", "--quiet", "--template=")
			before := p.tree()
			if warnings := p.watchedStep("run", func() { c.work(p) }); !strings.Contains(warnings, c.warned) {
				t.Errorf("warnings: %q", warnings)
			}
			p.restart()
			if c.left != "" {
				p.revert("run", c.left)
				p.want(c.left, "secret")
				return
			}
			p.revert("run")
			p.wantTree(before)
		})
	}
}

func TestAnIgnoredFileThatWasMovedAndThenReplacedGoesBack(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "/app/conf\n")
	p.write("app/code", "0")
	p.write("app/conf", "name=app")
	p.watchedStep("run", func() {
		p.move("app", "service")
		p.write("service/sed.tmp", "name=service")
		p.move("service/sed.tmp", "service/conf")
	})
	p.revert("run")
	p.want("app/conf", "name=service")
}

func TestAnIgnoredFileThatCannotBeTracedIsNamed(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "/data/\n")
	p.write("data/set", "numbers")
	p.write("node_modules/x", "0")
	p.watchedStep("run", func() {
		p.write("backup.tgz", "packed numbers")
		p.must(os.RemoveAll(p.path("data")))
		p.must(os.RemoveAll(p.path("node_modules")))
	})
	if result := p.undo(); !slices.Equal(result.Left, []snapshot.Failure{{Path: "data", Reason: vanished}}) {
		t.Fatalf("%+v", result)
	}
	p.undo()
	p.want("backup.tgz", "packed numbers")
}

func TestAFileWhoseContentIsLostKeepsItsOnlyCopy(t *testing.T) {
	p := newProject(t)
	p.write("a", "precious content")
	p.step("run", func() { p.move("a", "b") })
	pack := filepath.Join(p.state, "snapshots", "pack")
	content, err := os.ReadFile(pack)
	p.must(err)
	p.must(os.WriteFile(pack, []byte(strings.Replace(string(content), "precious", "damaged!", 1)), 0o600))
	if result := p.undo(); result.Err() == nil || len(result.Left) != 2 {
		t.Fatalf("%+v", result)
	}
	p.want("b", "precious content")
	// The next snapshot stores the content again, from that copy.
	p.must(p.undo().Err())
	p.want("a", "precious content")
}

func TestBulkyOutputIsNotKept(t *testing.T) {
	p := newProject(t)
	p.write("code", "0")
	rebuild := func(version string) func() {
		return func() {
			p.write("code", version)
			for _, name := range []string{"out/a", "out/b", "out/c"} {
				p.write(name, version+name)
				p.must(os.Truncate(p.path(name), 45<<20))
			}
		}
	}
	for _, version := range []string{"1", "2"} {
		if warnings := p.watchedStep(version, rebuild(version)); !strings.Contains(warnings, "135 MiB of new content") {
			t.Fatalf("warnings: %q", warnings)
		}
	}
	if pack, err := os.Stat(filepath.Join(p.state, "snapshots", "pack")); err != nil || pack.Size() > 1<<20 {
		t.Fatalf("the pack: %v, %v", pack, err)
	}
	if result := p.undo(); !slices.Equal(result.Paths, []string{"code"}) || result.Err() == nil {
		t.Fatalf("%+v", result)
	}
}
