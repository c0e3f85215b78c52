package snapshot

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestWithTakesOnlyThePathsThatItIsGiven(t *testing.T) {
	p := newProject(t)
	p.touch("kept", "edited", "emptied/only", "file", "folder/inside")
	before := p.baseline(Scope{})
	for _, name := range []string{"emptied/only", "file", "folder"} {
		p.must(os.RemoveAll(p.path(name)))
	}
	p.write("edited", "new")
	p.touch("file/inside", "folder", "deep/er/new")
	p.must(os.Mkdir(p.path("empty"), 0o755))
	after := p.take(before)
	changed := Paths(Changes(before, after))

	whole := before.With(after, changed)
	if left := Changes(whole, after); len(left) > 0 || whole.At("emptied").Exists() || whole.At("empty").Exists() {
		t.Errorf("with all changes, it differs in %q, or has an empty folder", Paths(left))
	}
	if back := Changes(after.With(before, changed), before); len(back) > 0 {
		t.Errorf("with all changes taken back, it differs in %q", Paths(back))
	}
	part := []string{"deep/er/new", "edited"}
	if got := Paths(Changes(before, before.With(after, part))); !slices.Equal(got, part) {
		t.Errorf("with %q, it has %q", part, got)
	}
}

func TestListingsShowWhichUnkeptFilesWereWritten(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", "deps/\n")
	p.touch("code", "deps/same", "deps/rewritten", "deps/moved/file", "out/excluded")
	baseline := p.baseline(Scope{Exclude: []string{"out"}})
	listing, err := p.List(t.Context(), baseline)
	p.must(err)
	id, err := p.Save(t.Context(), listing)
	p.must(err)
	before, err := p.restarted().Load(id)
	p.must(err)

	p.touch("code", "deps/rewritten", "out/excluded")
	// The same bytes with an old mtime still count as a write.
	p.must(os.Chtimes(p.path("deps/rewritten"), time.Time{}, time.Unix(1, 0)))
	p.must(os.Rename(p.path("deps/moved"), p.path("deps/there")))
	p.must(os.Remove(p.path("out/excluded")))
	after, err := p.List(t.Context(), baseline)
	p.must(err)
	want := []string{"deps/moved/file", "deps/rewritten", "deps/there/file", "out/excluded"}
	if got := Paths(Changes(before, after)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsCache(t *testing.T) {
	for file, want := range map[string]bool{
		"a/__pycache__/b.pyc": true, "target/debug/deps/x": true, "web/node_modules/.cache/x": true, ".pytest_cache/v": true,
		"node_modules/left/index.js": false, "settings.local.json": false, "__pycache__/b.py": false,
	} {
		if IsCache(file) != want {
			t.Errorf("IsCache(%s) = %v", file, !want)
		}
	}
}
