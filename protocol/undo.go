package protocol

// SessionDiffParams asks for a piece of a session's net change.
type SessionDiffParams struct {
	SessionParams
	// Cursor comes from the piece before.
	Cursor string `json:"cursor,omitempty"`
}

// SessionDiffResult is a piece of a patch for git apply, with paths from the workspace's root.
type SessionDiffResult struct {
	SessionID string `json:"sessionId"`
	// Patch is base64 in JSON, as files need not be UTF-8.
	Patch []byte `json:"patch"`
	// Omitted are the changed paths that were too large to keep, or unreadable.
	Omitted []string `json:"omitted,omitempty"`
	// SecretsIn are the paths whose patch holds a secret. The patch is exact all the same.
	SecretsIn []string `json:"secretsIn,omitempty"`
	// Cursor is set while more follows.
	Cursor string `json:"cursor,omitempty"`
}

// UndoResult says what an undo did. Its paths start at the workspace's root.
type UndoResult struct {
	SessionID string `json:"sessionId"`
	// RunID is the run, or the earlier undo, that was undone. It is empty if there was none.
	RunID string `json:"runId,omitempty"`
	// Restored are the files and links that were put back or removed.
	Restored []string   `json:"restored"`
	Left     []LeftPath `json:"left"`
	// Failure is set when a path of Left should have been restored and could not be. The next undo tries again.
	Failure string `json:"failure,omitempty"`
	Cut     Cut    `json:"cut,omitempty"`
}

// LeftPath is a path that a run changed and that could not be put back.
type LeftPath struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
