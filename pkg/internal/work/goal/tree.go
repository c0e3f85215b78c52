package goal

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	git2 "github.com/codepapr/codepapr/pkg/internal/git"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

// history follows the workspace through a goal.
type history struct {
	root             string
	store            *snapshot.Store
	baseline, latest *snapshot.Snapshot
	// excluded holds absolute paths. A run that resumes has some that the baseline does not know.
	excluded []string
	// byproducts are neither progress nor a reason to judge again. They stay in the diff.
	byproducts map[string]bool
}

// watchTree takes the goal's baseline, or loads it.
func watchTree(ctx context.Context, j *Job) (_ *history, err error) {
	progress := j.Progress
	progress.Excluded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(progress.Excluded, j.ownFiles()))))
	t := &history{root: j.Run.Root, store: j.Run.Snapshots, excluded: progress.Excluded, byproducts: map[string]bool{}}
	if progress.baseline != "" {
		if t.baseline, err = t.store.Load(progress.baseline); err != nil {
			return nil, fmt.Errorf("the goal's baseline is lost: %w", err)
		}
		return t, t.look(ctx)
	}
	scope := snapshot.Scope{Env: j.Run.Caller.Env, Exclude: j.Spec.Exclude, ExcludeFiles: t.excluded, Always: j.Spec.protect}
	if t.baseline, err = t.store.Baseline(ctx, scope); err != nil {
		return nil, fmt.Errorf("cannot record the tree: %w", err)
	}
	t.latest, progress.baseline = t.baseline, t.baseline.ID()
	return t, nil
}

func (t *history) look(ctx context.Context) error {
	next, err := t.store.Take(ctx, t.baseline)
	if err != nil {
		return fmt.Errorf("cannot record the tree: %w", err)
	}
	t.latest = next
	return nil
}

func (t *history) excludes(path string) bool {
	return slices.Contains(t.excluded, filepath.Join(t.root, path))
}

// differences returns what differs between an earlier look and the last.
func (t *history) differences(earlier *snapshot.Snapshot) []snapshot.Change {
	return slices.DeleteFunc(snapshot.Changes(earlier, t.latest), func(c snapshot.Change) bool { return t.excludes(c.Path) })
}

// writtenSince returns the sorted paths of the differences, byproducts aside.
func (t *history) writtenSince(earlier *snapshot.Snapshot) []string {
	var paths []string
	for _, change := range t.differences(earlier) {
		if !t.byproducts[change.Path] {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// dropByproducts takes what was written during two judgements with no turn in
// between, and returns the later paths that are no byproducts.
func (t *history) dropByproducts(earlier, later []string) []string {
	if len(earlier) == 0 || len(later) == 0 {
		return later
	}
	isByproduct := byproductsAfter(t.root, earlier)
	return slices.DeleteFunc(later, func(path string) bool {
		t.byproducts[path] = isByproduct(path)
		return t.byproducts[path]
	})
}

// byproductsAfter takes the sorted paths that one run of the checks wrote, and tells
// whether a path that the next run wrote is a byproduct, such as a coverage report:
// untracked, and written both times.
func byproductsAfter(root string, earlier []string) func(path string) bool {
	tracked := git2.Tracker(root)
	return func(path string) bool {
		_, again := slices.BinarySearch(earlier, path)
		return again && !tracked(filepath.Join(root, path))
	}
}

// changes returns the goal's whole change, as of the last look.
func (t *history) changes() []change {
	var changes []change
	for _, c := range t.differences(t.baseline) {
		changes = append(changes, change{path: c.Path, diff: func() (string, error) { return t.store.Diff(c) }})
	}
	return changes
}
