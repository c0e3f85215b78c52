package verify

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/git"
	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/work/judge"
	"github.com/codepapr/codepapr/pkg/internal/work/judge/steering"
)

// This file gives a strict verification its starting tree, which only git has.

// openCopies turns git's view of the change into snapshots.
func (s *subject) openCopies(ctx context.Context) (err error) {
	end := s.history.Latest
	if s.fork != nil {
		if end, err = s.checkOut(ctx, s.committable); err != nil {
			return err
		}
	}
	inBase, err := s.repo.Entries(ctx, s.base)
	if err != nil {
		return err
	}
	// Only the changed files are checked out. The others are the same in both versions.
	changed, err := s.checkOut(ctx, slices.DeleteFunc(inBase, func(entry git.Entry) bool {
		_, found := slices.BinarySearch(s.changed, s.fromRoot(entry))
		return !found
	}))
	if err != nil {
		return err
	}
	s.copies = judge.Forks{Original: s.original, Start: end.With(changed, s.changed), End: end, Listing: s.listing}
	return nil
}

// checkOut records entries as git checks them out. Git has no files for a
// submodule, so those are taken from the work tree, whichever commit it is at.
func (s *subject) checkOut(ctx context.Context, entries []git.Entry) (*snapshot.Snapshot, error) {
	checkedOut, err := s.original.SnapshotOf(ctx, entries, s.spec.Exclude)
	if err != nil {
		return nil, err
	}
	var submodules []string
	for _, entry := range entries {
		if path := s.fromRoot(entry); entry.IsSubmodule() && path != "" {
			submodules = append(submodules, path)
		}
	}
	return checkedOut.With(s.history.Latest, submodules), nil
}

// fromRoot returns an entry's path from the workspace, or "" if it lies outside.
func (s *subject) fromRoot(entry git.Entry) string {
	if path, inside := locate.Below(s.repo.Root, filepath.Join(s.repo.Top, entry.Path)); inside {
		return filepath.ToSlash(path)
	}
	return ""
}

func (s *subject) Copies(context.Context) (judge.Copies, error) { return s.copies, nil }

func (s *subject) BesidePatch() []string { return nil }

func (s *subject) State(context.Context) (string, error) {
	return fmt.Sprint(s.copies.Start.Content(), s.copies.End.Content()), nil
}

func (s *subject) Rule(commands []string) steering.Rule {
	if s.copies.Start == nil {
		return judge.RuleOf(s.Tree(), commands)
	}
	return judge.RuleOf(s.Tree(), commands, judge.SnapshotReader(s.original, s.copies.Start))
}
