//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// setUp makes a workspace ws, whose caller is in ws/sub, beside the folders out
// and spill. The test's own paths start at their parent.
func setUp(t *testing.T) *Files {
	base := t.TempDir()
	t.Chdir(base)
	must(t, os.MkdirAll("ws/sub", 0o755), os.MkdirAll("ws/.git/hooks", 0o755), os.Mkdir("out", 0o755), os.Mkdir("spill", 0o755),
		os.WriteFile("out/secret", []byte("secret"), 0o644), os.Symlink("ws", "alias"))
	caller := protocol.Caller{Dir: base + "/alias/sub", Umask: 0o002, Env: []string{"HOME=" + base + "/out"}}
	f, err := New(base+"/alias", caller, base+"/spill")
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func mode(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode()
}

func refused(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

func TestResolve(t *testing.T) {
	f := setUp(t)
	must(t, os.Symlink(f.Root()+"/new/file", "ws/sub/dangling"), os.Symlink("loop", "ws/sub/loop"))
	for name, want := range map[string]string{
		"": "sub", "..": ".", "a/b": "sub/a/b", "../..x": "..x", "dangling": "new/file", f.Root() + "/../alias/x": "x",
	} {
		if got, err := f.Resolve(name); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
	if _, err := f.Resolve("loop"); err == nil {
		t.Error("a loop of links resolved")
	}
	if got := f.Name("x"); got != "../x" {
		t.Errorf("Name gave %q", got)
	}
}

func TestOutsideIsRefused(t *testing.T) {
	f := setUp(t)
	must(t, os.Symlink("../../out", "ws/sub/dir"), os.Symlink("../../out/new", "ws/sub/dangling"), os.Symlink("../out/secret", "spill/link"))
	for _, name := range []string{"../../out/secret", f.Root() + "x/a", "dir/secret", "dir/a/b", "dangling", "~/secret", "../../spill/link"} {
		_, readErr := f.Read(t.Context(), name, Range{MaxBytes: 99})
		if writeErr := f.Write(name, "x"); !refused(readErr) || !refused(writeErr) {
			t.Errorf("%s: read gave %v, write gave %v", name, readErr, writeErr)
		}
	}
}

func TestProtectedFilesAreNeverWritten(t *testing.T) {
	f := setUp(t)
	must(t, os.Symlink("../.git/hooks", "ws/sub/hooks"), os.Symlink("servers.json", "ws/.mcp.json"), os.Symlink("..", "ws/sub/.git"))
	for _, name := range []string{
		"../.git/config", "a/.GIT/config", "a/.git", ".git/x", "../.codepapr/config.toml", ".MCP.json", "hooks/pre-commit", "../servers.json",
	} {
		editErr := f.Update(func(b *Batch) error { _, err := b.Draft(name); return err })
		if err := f.Write(name, "x"); !refused(err) || !refused(editErr) {
			t.Errorf("%s: write gave %v, edit gave %v", name, err, editErr)
		}
	}
	must(t, f.Write(".gitignore", "x"), f.Write(".github/ci.yml", "x"))
}

func TestLinkSwappedInAfterTheCheckIsNotFollowed(t *testing.T) {
	f := setUp(t)
	must(t, os.Symlink("../out", "ws/away"), os.Symlink(".git", "ws/inside"))
	for _, path := range []string{"away/secret", "inside/config"} {
		if err := f.replace(path, path, "x"); err == nil {
			t.Errorf("%s was written", path)
		}
	}
	if _, err := openRegular(f.root, "away/secret", "secret"); err == nil {
		t.Error("a file outside was opened")
	}
}

func TestSpillFilesAreReadOnly(t *testing.T) {
	f := setUp(t)
	must(t, os.WriteFile("spill/log", []byte("long"), 0o600))
	got, err := f.Read(t.Context(), f.spillDir+"/log", Range{MaxBytes: 99})
	if writeErr := f.Write(f.spillDir+"/log", "x"); got.Text != "long" || err != nil || !refused(writeErr) {
		t.Errorf("read gave %+v, %v; write gave %v", got, err, writeErr)
	}
}

func TestNewFilesTakeTheCallersUmask(t *testing.T) {
	f := setUp(t)
	defer syscall.Umask(syscall.Umask(0o077))
	must(t, f.Write("a/b/c", "x"))
	for path, want := range map[string]fs.FileMode{"a": 0o775, "a/b": 0o775, "a/b/c": 0o664} {
		if got := mode(t, "ws/sub/"+path).Perm(); got != want {
			t.Errorf("%s has mode %o", path, got)
		}
	}
}

func TestWriteIsAtomicAndKeepsModeAndLink(t *testing.T) {
	f := setUp(t)
	must(t, os.WriteFile("ws/run", []byte("old"), 0o700), os.Chmod("ws/run", 0o755), os.Symlink("../run", "ws/sub/link"), os.Link("ws/run", "out/hard"))
	must(t, f.Write("link", "new"))
	if content(t, "ws/run") != "new" || content(t, "out/hard") != "old" || mode(t, "ws/run") != 0o755 || mode(t, "ws/sub/link")&fs.ModeSymlink == 0 {
		t.Errorf("run is %v %q, link is %v", mode(t, "ws/run"), content(t, "ws/run"), mode(t, "ws/sub/link"))
	}
}

func TestOnlyRegularTextFilesAreUsed(t *testing.T) {
	f := setUp(t)
	must(t, syscall.Mkfifo("ws/sub/fifo", 0o644), os.WriteFile("ws/sub/binary", []byte("text\n\x00"), 0o644))
	for name, want := range map[string]string{"fifo": "not a regular file", ".": "folder", "binary": "NUL", "gone": "gone: no such file"} {
		_, readErr := f.Read(t.Context(), name, Range{Count: 1, MaxBytes: 99})
		for _, err := range []error{readErr, f.Update(func(b *Batch) error { _, err := b.Draft(name); return err })} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
	if f.Write("fifo", "x") == nil || f.Write("..", "x") == nil {
		t.Error("a FIFO or a folder was replaced")
	}
}

func TestRead(t *testing.T) {
	f := setUp(t)
	long := strings.Repeat("é", 100_000) + "\n"
	for _, c := range []struct {
		file string
		r    Range
		want Excerpt
	}{
		{"", Range{MaxBytes: 9}, Excerpt{}},
		{"\uFEFFa\r\nb\xe9", Range{MaxBytes: 99}, Excerpt{Text: "a\r\nb\uFFFD", Last: 2, Lossy: true}},
		{"a\nb\nc\n", Range{First: 2, Count: 1, MaxBytes: 99}, Excerpt{Text: "b\n", Last: 2, More: true}},
		{"a\nb\nc\n", Range{First: 2, Count: 2, MaxBytes: 4}, Excerpt{Text: "b\nc\n", Last: 3}},
		{"a\nb\n", Range{First: 9, MaxBytes: 99}, Excerpt{Last: 2}},
		{"a\n" + long, Range{MaxBytes: 99}, Excerpt{Text: "a\n", Last: 1, More: true}},
		{long + "z", Range{MaxBytes: 5}, Excerpt{Text: "éé", Last: 1, More: true, Cut: true}},
		{long + "z", Range{First: 2, MaxBytes: 5}, Excerpt{Text: "z", Last: 2}},
	} {
		must(t, f.Write("file", c.file))
		if got, err := f.Read(t.Context(), "file", c.r); got != c.want || err != nil {
			t.Errorf("%.10q %+v: got %+v, %v; want %+v", c.file, c.r, got, err, c.want)
		}
	}
}

func appendTo(f *Files, names ...string) error {
	return f.Update(func(b *Batch) error {
		for _, name := range names {
			draft, err := b.Draft(name)
			if err != nil {
				return err
			}
			draft.Text += "+"
		}
		return nil
	})
}

func TestUpdateWritesAllOrNone(t *testing.T) {
	f := setUp(t)
	must(t, f.Write("a", "a"), os.WriteFile("ws/sub/locked", nil, 0o444), os.Symlink("a", "ws/sub/link"))
	if err := appendTo(f, "a", "locked"); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
	must(t, appendTo(f, "a", "link"))
	if left, _ := filepath.Glob("ws/sub/.*"); content(t, "ws/sub/a") != "a++" || len(left) > 0 {
		t.Errorf("a is %q; left behind: %q", content(t, "ws/sub/a"), left)
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	f := setUp(t)
	must(t, f.Write("a", ""))
	var wg sync.WaitGroup
	errs := make([]error, 20)
	for i := range errs {
		wg.Go(func() { errs[i] = appendTo(f, "a") })
	}
	wg.Wait()
	must(t, errs...)
	if got := content(t, "ws/sub/a"); len(got) != len(errs) {
		t.Errorf("got %q", got)
	}
}
