package locate

import (
	"path/filepath"
	"slices"

	"github.com/codepapr/codepapr/protocol"
)

// FolderName is the folder of a workspace that holds the user's settings and,
// by default, the state.
const FolderName = ".CodePapr"

// Names in the state folder.
const (
	DatabaseName = "project.sqlite"
	LockName     = "host.lock"
	LogName      = "host.log"
	IgnoreName   = ".gitignore"
	// SnapshotFolder holds the snapshots of the tree.
	SnapshotFolder = "snapshots"
	// SpillFolder holds output that was too long for a model, and the patches
	// that --protect kept.
	SpillFolder = "spill"
	// ScratchListName lists the folders in which forks were made.
	ScratchListName = "forks"
)

// StateFiles are glob patterns for all that codepapr writes in the state folder.
// Anything else there is the user's, and part of the project.
var StateFiles = []string{IgnoreName, DatabaseName + "*", LockName, LogName + "*", SnapshotFolder, SpillFolder, ScratchListName, protocol.TerminalFolder}

// IsStateFile reports whether name, an entry of the state folder, is one of StateFiles.
func IsStateFile(name string) bool {
	return slices.ContainsFunc(StateFiles, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name) // the patterns are well formed
		return matched
	})
}
