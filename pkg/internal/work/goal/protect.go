package goal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

func (p *pursuit) warnOfIdleGlobs() {
	for _, glob := range p.Spec.protect {
		if len(p.tree.baseline.Files([]string{glob})) == 0 {
			p.Run.Stream.Warn(fmt.Sprintf("--protect %q matches no file; it counts from the workspace's root, and **/ reaches into folders", glob))
		}
	}
}

// tampered returns how the protected files differed from the baseline at the last look.
func (p *pursuit) tampered() []snapshot.Change {
	return slices.DeleteFunc(p.tree.differences(p.tree.baseline), func(c snapshot.Change) bool {
		return !snapshot.Covers(p.Spec.protect, c.Path)
	})
}

// putBack makes the protected files what they were at the start, as of the last
// look, and then looks again.
func (p *pursuit) putBack(ctx context.Context) error {
	if len(p.Spec.protect) == 0 {
		return nil
	}
	if err := p.reopenFolders(ctx); err != nil {
		return err
	}
	changes := p.tampered()
	if len(changes) == 0 {
		return nil
	}
	paths := pathsOf(changes)
	kept, err := p.keep(changes)
	if err != nil {
		return fmt.Errorf("cannot keep the change to the protected %s: %w", listed(paths), err)
	}
	failed, err := p.Run.Snapshots.Restore(ctx, p.tree.baseline, p.tree.latest, paths)
	if err != nil {
		return err
	}
	if len(failed) > 0 {
		return notMet(protocol.ReasonChecks, "the protected file %s was changed and cannot be put back: %s", failed[0].Path, failed[0].Reason)
	}
	p.Run.Stream.Warn(fmt.Sprintf("put back the protected %s; the change is kept in %s", listed(paths), kept))
	p.undone = append(p.undone, paths...)
	if err := p.look(ctx); err != nil {
		return err
	}
	if changes = p.tampered(); len(changes) > 0 {
		return notMet(protocol.ReasonChecks, "something keeps changing the protected %s", listed(pathsOf(changes)))
	}
	return nil
}

// reopenFolders gives their owner access again to the folders that were closed
// since the start. A check can run a file in a folder that cannot be listed.
func (p *pursuit) reopenFolders(ctx context.Context) error {
	t := p.tree
	opened, err := t.store.Reopen(ctx, t.baseline, t.latest, func(string) bool { return true })
	if err != nil {
		return err
	}
	t.latest = opened
	for _, c := range t.differences(t.baseline) {
		holds := func(file string) bool { return strings.HasPrefix(file, c.Path+"/") }
		if c.After.Omitted == snapshot.Unreadable && slices.ContainsFunc(t.baseline.Files(p.Spec.protect), holds) {
			return notMet(protocol.ReasonChecks, "the folder %s holds protected files and cannot be read", c.Path)
		}
	}
	return nil
}

// keep saves changes as a patch, and returns its path. They may be a person's
// work, and no step of the ledger holds them.
func (p *pursuit) keep(changes []snapshot.Change) (string, error) {
	file, err := shell.CreateKept(filepath.Join(p.Run.StateDir, locate.SpillFolder))
	if err != nil {
		return "", err
	}
	// What Patch omits, Restore does not replace.
	_, err = p.Run.Snapshots.Patch(file, changes)
	return file.Name(), errors.Join(err, file.Close())
}

// guardCheck is Job.guard. It goes by stamps and moves too, so that a file which
// is changed and changed back within the check is noticed.
func (p *pursuit) guardCheck(ctx context.Context, check func() error) (failure string, err error) {
	if err := p.look(ctx); err != nil {
		return "", err
	}
	if err := p.putBack(ctx); err != nil {
		return "", err
	}
	protected := slices.DeleteFunc(p.tree.baseline.Files(p.Spec.protect), p.tree.excludes)
	before := p.Run.Snapshots.Stamps(protected)
	moved, err := watchMoves(p.tree.root, foldersOf(protected))
	if err != nil {
		p.Run.Stream.Warn("a folder of protected files that is swapped during this check will not be noticed: " + err.Error())
		moved = func() []string { return nil }
	}
	err = check()
	paths := moved()
	if err != nil {
		return "", err
	}
	touched := p.Run.Snapshots.Stamps(protected)
	if err := p.look(ctx); err != nil {
		return "", err
	}
	if err := p.reopenFolders(ctx); err != nil {
		return "", err
	}
	paths = append(paths, pathsOf(p.tampered())...)
	for path, stamp := range before {
		if touched[path] != stamp {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	slices.Sort(paths)
	return "the protected " + listed(slices.Compact(paths)) + " changed while it ran", p.putBack(ctx)
}

// foldersOf returns the folders on the way to files, each once.
func foldersOf(files []string) []string {
	folders := map[string]bool{}
	for _, file := range files {
		for folder := range snapshot.Lineage(path.Dir(file)) {
			folders[folder] = true
		}
	}
	return slices.Collect(maps.Keys(folders))
}

func pathsOf(changes []snapshot.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// listed names paths within a sentence.
func listed(paths []string) string {
	const most = 10
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
