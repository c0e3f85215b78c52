package turn

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

// Spills returns the names of the files that hold long output.
func (rt *Runtime) Spills() []string {
	return shell.Spills(filepath.Join(rt.StateDir, locate.SpillFolder))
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

// SweepSpills removes the UnnamedSpills among names, and returns their size.
func (rt *Runtime) SweepSpills(names []string) (int64, error) {
	unnamed, err := rt.UnnamedSpills(names)
	if err != nil {
		return 0, err
	}
	return shell.RemoveSpills(filepath.Join(rt.StateDir, locate.SpillFolder), unnamed)
}
