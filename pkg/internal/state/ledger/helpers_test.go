package ledger

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/protocol"
)

const session = "s"

type project struct {
	*testing.T
	*Ledger
	store       *store.Store
	root, state string
	scope       snapshot.Scope
}

func newProject(t *testing.T) *project {
	p := &project{T: t, root: t.TempDir(), state: t.TempDir()}
	p.scope.Env = protocol.Env{"HOME=" + p.state, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(p.root)}
	db, err := store.Open(filepath.Join(p.state, "db"))
	p.must(err)
	p.store = db
	p.restart()
	t.Cleanup(func() {
		p.must(db.Close())
		_ = filepath.WalkDir(p.root, func(path string, d fs.DirEntry, _ error) error {
			if d.IsDir() {
				return os.Chmod(path, 0o700)
			}
			return nil
		})
	})
	return p
}

func (p *project) restart() {
	p.Ledger = Open(p.store.Steps, snapshot.Open(p.root, filepath.Join(p.state, "snapshots")))
	p.must(p.Recover())
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.root, name) }

func (p *project) write(name, text string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) snapshot() *snapshot.Snapshot {
	p.Helper()
	taken, err := p.snapshots.Baseline(p.Context(), p.scope)
	p.must(err)
	return taken
}

func (p *project) begin(sessionID, runID string) *Step {
	p.Helper()
	step, err := p.Begin(sessionID, runID, p.snapshot())
	p.must(err)
	return step
}

func (p *project) step(runID string, work func()) {
	p.Helper()
	step := p.begin(session, runID)
	work()
	p.must(step.EndNow(nil))
}

// revert fails unless exactly the paths in left are left.
func (p *project) revert(runID string, left ...string) Restored {
	p.Helper()
	result, err := p.Revert(p.Context(), session, runID, nil)
	p.must(err)
	if !slices.EqualFunc(result.Left, left, func(f snapshot.Failure, path string) bool { return f.Path == path }) {
		p.Fatalf("left %v, want %q", result.Left, left)
	}
	return result
}

func (p *project) latest() string {
	p.Helper()
	runID, err := p.LatestRun(p.Context(), session)
	p.must(err)
	return runID
}

func (p *project) git(args ...string) {
	p.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = p.root, p.scope.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

type file struct {
	mode    fs.FileMode
	content string
}

// tree reads the folder without the code under test.
func (p *project) tree() map[string]file {
	p.Helper()
	files := map[string]file{}
	p.must(filepath.WalkDir(p.root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		p.must(err)
		f := file{mode: info.Mode()}
		if f.mode.IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			f.content = string(content)
		} else if !f.mode.IsDir() {
			f.content, err = os.Readlink(path)
		}
		files[path[len(p.root):]] = f
		return err
	}))
	return files
}

func (p *project) wantTree(want map[string]file) {
	p.Helper()
	p.wantEqual(p.tree(), want)
}

func (p *project) wantEqual(got, want map[string]file) {
	p.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for path := range all {
		if got[path] != want[path] {
			p.Fatalf("%q is %.200q, want %.200q", path, fmt.Sprint(got[path].mode, " ", got[path].content), fmt.Sprint(want[path].mode, " ", want[path].content))
		}
	}
}

func (p *project) want(name, text string) {
	p.Helper()
	if got := p.tree()["/"+name].content; got != text {
		p.Fatalf("%s holds %.40q, want %q", name, got, text)
	}
}
