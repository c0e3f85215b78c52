package ledger

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

func TestRevertStopsAtTheWorkOfOthers(t *testing.T) {
	p := newProject(t)
	writeAll := func(text string) {
		for _, name := range []string{"between", "later", "own", "put-back"} {
			p.write(name, text)
		}
	}
	writeAll("0")
	p.write("old/taken", "0")
	p.step("run", func() { writeAll("1"); p.write("new/own", "1"); p.must(os.Remove(p.path("old/taken"))) })
	p.step("other", func() { p.write("between", "other") })
	p.step("run", func() { writeAll("2") })
	p.write("later", "user")
	p.write("put-back", "0")
	p.write("new/user", "user")
	p.must(os.Remove(p.path("old")))
	if got := p.revert("run", "between", "later").Paths; !slices.Equal(got, []string{"between", "new/own", "old/taken", "own"}) {
		t.Fatal(got)
	}
	for name, text := range map[string]string{"between": "other", "later": "user", "own": "0", "new/user": "user", "new/own": "", "old/taken": "0"} {
		p.want(name, text)
	}
}

func TestRevertLeavesWhatIsNotOwnedOrIsSpared(t *testing.T) {
	p := newProject(t)
	step, other := p.begin(session, "run"), p.begin("other", "other")
	for _, name := range []string{"new/own", "disowned", "report", "theirs"} {
		p.write(name, "1")
	}
	p.Claim("other", p.path("theirs"))
	if step.Claimed("theirs") || !other.Claimed("theirs") {
		t.Fatal("the claim went to the wrong step")
	}
	p.must(step.EndNow(func(path string) bool { return path != "disowned" && path != "new" }))
	_, err := p.Revert(t.Context(), session, "run", []string{p.path("report")})
	p.must(err)
	if got := p.snapshot(); !slices.Equal(got.Files([]string{"**"}), []string{"disowned", "report", "theirs"}) || got.At("new").Exists() {
		t.Fatal(p.tree())
	}
}

func TestRevertDeletesNothingThatIsIgnoredOrNotKept(t *testing.T) {
	p := newProject(t)
	p.scope.Always = []string{"*.env"}
	p.write(".gitignore", "*.env\n*.log\n")
	for _, name := range []string{"edited.env", "grows", "large", "becomes-folder"} {
		p.write(name, "0")
	}
	p.must(os.Truncate(p.path("large"), snapshot.MaxFileSize+1))
	step := p.begin(session, "run")
	p.must(os.Truncate(p.path("grows"), snapshot.MaxFileSize+1))
	p.must(os.Remove(p.path("becomes-folder")))
	for _, name := range []string{"edited.env", "new.env", "large", "becomes-folder/x.log", ".gitignore"} {
		p.write(name, "1")
	}
	p.must(step.EndNow(nil))
	changes, err := p.Changes(t.Context(), session, "run")
	p.must(err)
	omitted, err := p.snapshots.Patch(io.Discard, changes)
	if err != nil || !slices.Equal(omitted, []string{"grows", "large"}) || len(step.Warnings()) != 2 {
		t.Fatal(omitted, step.Warnings(), err)
	}
	p.revert("run", "becomes-folder", "grows", "large", "new.env")
	p.must(os.Remove(p.path("grows")))
	for name, text := range map[string]string{"edited.env": "0", "new.env": "1", "large": "1", "becomes-folder/x.log": "1"} {
		p.want(name, text)
	}
}

func TestRevertFollowsNoLinkThatReplacedAFolder(t *testing.T) {
	p := newProject(t)
	p.write("folder/a", "0")
	p.write("elsewhere/b", "0")
	p.step("run", func() { p.must(os.Remove(p.path("folder/a"))) })
	p.must(os.Remove(p.path("folder")))
	p.must(os.Symlink("elsewhere", p.path("folder")))
	before := p.tree()
	p.revert("run", "folder/a")
	p.wantTree(before)
}

func TestStepsThatComeToNothingAreNoRunToUndo(t *testing.T) {
	p := newProject(t)
	p.step("first", func() { p.write("a", "1") })
	p.step("circle", func() { p.write("a", "2") })
	p.step("circle", func() { p.write("a", "1") })
	p.step("idle", func() {})
	if rows, err := p.store.Steps.OfSession(session); err != nil || len(rows) != 3 || p.latest() != "first" {
		t.Fatal(rows, err, p.latest())
	}
}

func TestRecoverEndsOpenSteps(t *testing.T) {
	p := newProject(t)
	p.write("a", "0")
	p.begin(session, "run")
	p.write("a", "1")
	p.restart()
	p.write("user", "1")
	p.revert("run")
	p.want("a", "0")
	p.want("user", "1")
}

func TestCollect(t *testing.T) {
	p := newProject(t)
	const size = 100_000
	version := func(letter string) snapshot.ID {
		p.write("a", strings.Repeat(letter, size))
		return p.snapshot().ID()
	}
	collect := func(versions int64, keep ...snapshot.ID) {
		t.Helper()
		if freed, err := p.Collect(t.Context(), keep); err != nil || freed/size != versions {
			t.Fatal(freed, err)
		}
	}
	collect(0)
	version("1")
	p.step("run", func() { version("2") })
	kept, lost := version("3"), version("4")
	release := p.snapshots.Hold()
	held := version("5")
	collect(1, kept)
	release()
	for id, loads := range map[snapshot.ID]bool{kept: true, held: true, lost: false} {
		if _, err := p.snapshots.Load(id); (err == nil) != loads {
			t.Fatal(id, err)
		}
	}
	collect(2)
	p.must(p.store.RemoveSession(session))
	collect(2)
	if pack, err := os.Stat(filepath.Join(p.state, "snapshots", "pack")); err != nil || pack.Size() != 0 {
		t.Fatal(pack, err)
	}
	p.step("again", func() { version("6") })
	p.revert("again")
	p.want("a", strings.Repeat("5", size))
}
