// Package spill cleans up the files that hold output which was too long for a model.
package spill

import (
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

// Folder is a workspace's spill folder. A file in it belongs to the sessions
// whose messages mention its name; there is no other record.
type Folder struct {
	Dir   string
	Store *store.Store
}

// Names returns the names of the files that hold long output.
func (f Folder) Names() []string { return shell.Spills(f.Dir) }

// Unmentioned returns those of names that no session mentions.
func (f Folder) Unmentioned(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	names = slices.Clone(names)
	err := f.Store.EachMention(shell.SpillPrefix, func(text string) {
		names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(text, name) })
	})
	return names, err
}

// Sweep removes those of names that no session mentions, and returns their size in bytes.
func (f Folder) Sweep(names []string) (int64, error) {
	unmentioned, err := f.Unmentioned(names)
	if err != nil {
		return 0, err
	}
	return shell.RemoveSpills(f.Dir, unmentioned)
}
