package goal

import (
	"context"
	"fmt"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

// claimWatch notices when the subject of a claim changes while it is judged.
type claimWatch struct {
	root   string
	store  *snapshot.Store
	latest *snapshot.Snapshot
	// written is what the last look found, and byChecks what the last run of the checks left.
	written, byChecks []string
}

func watchClaim(ctx context.Context, j *Job) (*claimWatch, error) {
	if caller := j.Run.Caller; !caller.ChoseDir && locate.IsHomeOrTop(caller.Dir, caller.Env) {
		return nil, refusal("name the project with -C DIR", "judging a claim would record every file in %s", caller.Dir)
	}
	baseline, err := j.Run.Snapshots.Baseline(ctx, snapshot.Scope{Env: j.Run.Caller.Env, Exclude: j.Spec.Exclude, ExcludeFiles: j.ownFiles()})
	if err != nil {
		return nil, fmt.Errorf("cannot record the tree: %w", err)
	}
	return &claimWatch{root: j.Run.Root, store: j.Run.Snapshots, latest: baseline}, nil
}

// moved reports whether the subject has changed since the last look.
func (w *claimWatch) moved(ctx context.Context, s *subject) (bool, error) {
	next, err := w.store.Take(ctx, w.latest)
	if err != nil {
		return false, fmt.Errorf("cannot record the tree: %w", err)
	}
	changes := snapshot.Changes(w.latest, next)
	w.latest, w.written = next, nil
	// What happens to the tree does not reach a copy.
	if s.leaveCopy == nil {
		for _, c := range changes {
			w.written = append(w.written, c.Path)
		}
	}
	if s.staged {
		restaged, err := s.repo.restaged(ctx, s.index)
		if restaged || err != nil {
			w.written, w.byChecks = []string{"git's index"}, nil
			return true, err
		}
	}
	return len(w.written) > 0, nil
}

// movedByChecks is moved for the end of the checks. It overlooks their byproducts.
func (w *claimWatch) movedByChecks(ctx context.Context, s *subject) (bool, error) {
	moved, err := w.moved(ctx, s)
	earlier := w.byChecks
	w.byChecks = slices.Clone(w.written)
	if !moved || err != nil || len(earlier) == 0 {
		return moved, err
	}
	w.written = slices.DeleteFunc(w.written, byproductsAfter(w.root, earlier))
	return len(w.written) > 0, nil
}
