package host

import (
	"context"
	"errors"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

// free gives back what no session needs: pages of the database, snapshots, those of
// spills that nothing names, and patches from before a time. It returns the size of the files.
func (s *state) free(spills []string) (int64, error) {
	output, outputErr := s.runtime.Spills.Sweep(spills)
	snapshots, snapshotErr := s.freeSnapshots()
	return output + snapshots, errors.Join(outputErr, snapshotErr, s.store.Shrink())
}

func (s *state) freeSnapshots() (int64, error) {
	defer s.snapshots.Hold()() // for the baseline of a goal that starts from here on
	baselines, err := s.store.GoalBaselines()
	if err != nil {
		return 0, err
	}
	keep := make([]snapshot.ID, len(baselines))
	for i, id := range baselines {
		keep[i] = snapshot.ID(id)
	}
	return s.ledger.Collect(context.Background(), keep)
}
