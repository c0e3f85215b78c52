package goal

import (
	"context"
	"fmt"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
)

// claimCheckMade enters in the ledger the files that the checks made. People
// and other turns write while checks run too, so a file counts only if it is
// new and a later run of the checks wrote it again. stamps are those of
// p.Progress.CheckMade before the latest run.
func (p *pursuit) claimCheckMade(before *snapshot.Snapshot, stamps map[string]string) error {
	again := map[string]bool{}
	for path, stamp := range p.Run.Snapshots.Stamps(p.Progress.CheckMade) {
		if stamp != stamps[path] {
			again[path] = true
		}
	}
	isNew := map[string]bool{}
	for _, change := range p.tree.differences(p.tree.baseline) {
		isNew[change.Path] = change.Kind == snapshot.Added
	}
	for _, change := range p.tree.differences(before) {
		if change.Kind == snapshot.Added && isNew[change.Path] {
			p.Progress.CheckMade = append(p.Progress.CheckMade, change.Path)
		}
	}
	if err := p.Save(); err != nil || len(again) == 0 {
		return err
	}
	step, err := p.Run.Ledger.Begin(p.SessionID, p.Progress.id, p.tree.baseline)
	if err != nil {
		return err
	}
	return step.End(p.tree.latest, func(path string) bool { return again[path] })
}

// rollBack puts back what the goal changed and nobody has changed since, and
// warns of every other difference from the baseline.
func (p *pursuit) rollBack(ctx context.Context) (restored []string, err error) {
	reverted, err := p.Run.Ledger.Revert(ctx, p.SessionID, p.Progress.id, p.tree.excluded)
	if err == nil {
		err = p.tree.look(ctx)
	}
	if err != nil {
		return reverted.Restored, err
	}
	var others []string
	for _, change := range p.tree.differences(p.tree.baseline) {
		if at := slices.IndexFunc(reverted.Left, func(left snapshot.Failure) bool { return left.Path == change.Path }); at >= 0 {
			p.Run.Stream.Warn(fmt.Sprintf("the rollback left %s: %s", change.Path, reverted.Left[at].Reason))
		} else {
			others = append(others, change.Path)
		}
	}
	if len(others) > 0 {
		p.Run.Stream.Warn("the rollback left what was changed outside the goal's turns: " + listed(others))
	}
	return reverted.Restored, nil
}
