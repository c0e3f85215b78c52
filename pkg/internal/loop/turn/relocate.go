package turn

import (
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

// ScratchShell returns a new shell like the worker's, which may write in dir too.
func (r *Run) ScratchShell(dir string) *shell.Shell {
	defer r.grant(dir)()
	return r.commandShell()
}

// Relocate moves the run to a copy of the workspace at root, until back is
// called: new shells serve caller and may write in writable, and the reading
// tools see the copy alone. No agent may be at work during either call.
func (r *Run) Relocate(writable, root string, caller protocol.Caller) (back func(), err error) {
	files, err := workspace.New(root, caller, r.spillDir())
	if err != nil {
		return nil, err
	}
	files.Confine(r.fileLimits())
	revoke := r.grant(writable)
	r.files, files, r.copyRoot = files, r.files, root
	r.Caller, caller = caller, r.Caller
	return func() {
		_ = r.files.Close() // a folder that was only read from
		r.files, r.Caller, r.copyRoot = files, caller, ""
		revoke()
	}, nil
}

// grant lets new shells write in dir.
func (r *Run) grant(dir string) (revoke func()) {
	before := r.policy.Writable
	r.policy.Writable = append(slices.Clip(before), dir)
	return func() { r.policy.Writable = before }
}
