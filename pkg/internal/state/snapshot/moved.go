package snapshot

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/state/ignore"
)

// A run may move a file that no snapshot holds, such as an ignored database, to a
// place where it looks new. Taking the run back must not delete it. So such files
// are known by their identity, and are moved back.

// maxUnkept bounds how many are noted inside ignored folders.
const maxUnkept = 20_000

// An Unkept is a file or folder of the tree that snapshots leave out. Its JSON is a stored format.
type Unkept struct {
	Path rawText `json:"path"`
	identity
}

// An identity stays the same when a file is renamed.
type identity struct {
	IsDir bool   `json:"dir,omitempty"`
	Inode uint64 `json:"inode"`
	// Born tells a file from a later one that got its inode. It is 0 where the file system does not know it.
	Born  int64 `json:"born,omitempty"`
	Size  int64 `json:"size,omitempty"`
	Mtime int64 `json:"mtime"`
}

func (a identity) is(b identity) bool {
	return a.IsDir == b.IsDir && a.Inode == b.Inode && a.Born == b.Born && (a.Born != 0 || a.Mtime == b.Mtime)
}

// Unkept lists, sorted, what the snapshots of a baseline leave out: ignored and
// excluded files, and the .git of nested repositories. Caches and folders of
// dependencies, which can be made again, are listed without what they hold.
func (s *Store) Unkept(ctx context.Context, baseline *Snapshot) (found []Unkept, _ error) {
	rules, err := s.rulesOf(ctx, baseline)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	leftOut := map[string]bool{}
	note := func(file string) (hasRoom bool) {
		id, ok := s.identify(file)
		mu.Lock()
		defer mu.Unlock()
		if leftOut[file] = id.IsDir; ok {
			found = append(found, Unkept{rawText(file), id})
		}
		return len(found) < maxUnkept
	}
	filter := baseline.manifest.Filter
	err = rules.Walk(ctx, func(folder *ignore.Folder) (enter []ignore.Entry, _ error) {
		mu.Lock()
		inside := leftOut[folder.Path]
		mu.Unlock()
		if inside && slices.ContainsFunc(folder.Entries, func(e ignore.Entry) bool { return e.Name == "pyvenv.cfg" }) {
			return nil, nil
		}
		if folder.HasGit && folder.Path != "" {
			note(folder.Path + "/.git")
		}
		for _, e := range folder.Entries {
			switch {
			case slices.Contains(filter.ExcludeFiles, rawText(e.Path)):
				continue
			case !inside && filter.admits(e):
			case !note(e.Path) && inside:
				return nil, nil
			case e.Name == "node_modules" || IsCache(e.Path+"/x.pyc"):
				continue
			}
			if e.Type.IsDir() {
				enter = append(enter, e)
			}
		}
		return enter, nil
	})
	slices.SortFunc(found, func(a, b Unkept) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return found, err
}

func (s *Store) identify(file string) (identity, bool) {
	id, err := identify(filepath.Join(s.root, filepath.FromSlash(file)))
	return id, err == nil
}

// Displaced returns those of files that are no longer at their paths.
func (s *Store) Displaced(files []Unkept) []Unkept {
	return slices.DeleteFunc(slices.Clone(files), func(f Unkept) bool {
		now, exists := s.identify(string(f.Path))
		return exists && now.is(f.identity)
	})
}

// A Move says that the file or folder which was at From is now at To.
type Move struct{ From, To string }

// FindMoves looks for displaced files among the paths that a run wrote since before,
// and among what now leaves out. A move of a folder stands for all that is in it.
func (s *Store) FindMoves(ctx context.Context, before, now *Snapshot, displaced []Unkept, written []string) (moves []Move, _ error) {
	if displaced = s.Displaced(displaced); len(displaced) == 0 {
		return nil, nil
	}
	candidates, err := s.Unkept(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, file := range written {
		if id, exists := s.identify(file); exists {
			candidates = append(candidates, Unkept{rawText(file), id})
		}
	}
	// A file that was copied and then removed has a new inode. It is known by its size and name.
	type likeness struct {
		name string
		size int64
	}
	byInode, byLikeness := map[uint64]Unkept{}, map[likeness]Unkept{}
	for _, c := range candidates {
		if byInode[c.Inode] = c; !c.IsDir && c.Size > 0 && now.At(string(c.Path)).Exists() && !before.At(string(c.Path)).Exists() {
			byLikeness[likeness{path.Base(string(c.Path)), c.Size}] = c
		}
	}
	taken := map[string]bool{}
	for _, f := range displaced {
		found, ok := byInode[f.Inode]
		if !ok || !found.is(f.identity) {
			_, wasRewritten := s.identify(string(f.Path))
			found, ok = byLikeness[likeness{path.Base(string(f.Path)), f.Size}]
			ok = ok && !wasRewritten
		}
		if to := string(found.Path); ok && found.Path != f.Path && found.IsDir == f.IsDir && !Within(taken, to) {
			moves, taken[to] = append(moves, Move{From: string(f.Path), To: to}), true
		}
	}
	return moves, nil
}

// MoveBack puts a file or folder where it came from, or says why it was left.
func (s *Store) MoveBack(move Move) *Failure {
	w, err := s.newWriter(nil)
	if err == nil {
		defer w.close(func(string, error) {}) // the next snapshot shows a mode that stayed
		err = w.moveBack(move)
	}
	if err == nil {
		return nil
	}
	failure := failureOf(move.To, err)
	failure.Reason = fmt.Sprintf("it is %s from before the run, and cannot be moved back: %s", quotePath(move.From), failure.Reason)
	return &failure
}

func (w *writer) moveBack(move Move) error {
	for _, step := range slices.Backward(slices.Collect(Lineage(move.From))) {
		dir, name, err := w.enterParent(step)
		if err != nil {
			return err
		}
		if step != move.From {
			err = w.makeFolder(dir, name, 0o755)
		} else if _, missing := dir.Lstat(name); missing == nil {
			err = conflict("another file is in that place")
		}
		if err != nil {
			return err
		}
	}
	// Entering shows that neither way leads through a link.
	if _, _, err := w.enterParent(move.To); err != nil {
		return err
	}
	return w.do(func() error { return w.root.Rename(move.To, move.From) })
}
