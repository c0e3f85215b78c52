package turn

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

// Spills returns the names of the files that hold long output.
func (rt *Runtime) Spills() []string {
	return shell.Spills(filepath.Join(rt.StateDir, tree.SpillFolder))
}

// UnnamedSpills returns those of names that no session tells of. That is all
// that ties a spill file to a session.
func (rt *Runtime) UnnamedSpills(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	names = slices.Clone(names)
	err := rt.Store.EachMention(shell.SpillPrefix, func(text string) {
		names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(text, name) })
	})
	return names, err
}

// SweepPatches removes the kept changes to protected files that were made before
// a time, and returns their size. They go by age alone: one may be a person's work.
func (rt *Runtime) SweepPatches(before time.Time) (int64, error) {
	dir := filepath.Join(rt.StateDir, tree.SpillFolder)
	return shell.RemoveSpills(dir, shell.KeptBefore(dir, before))
}

// SweepSpills removes the UnnamedSpills among names, and returns their size.
func (rt *Runtime) SweepSpills(names []string) (int64, error) {
	unnamed, err := rt.UnnamedSpills(names)
	if err != nil {
		return 0, err
	}
	return shell.RemoveSpills(filepath.Join(rt.StateDir, tree.SpillFolder), unnamed)
}
