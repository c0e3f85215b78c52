package turn

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/state/ledger"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/protocol"
)

// undoStep records what a turn changes, from its first call that can write.
type undoStep struct {
	snapshots         *snapshot.Store
	ledger            *ledger.Ledger
	scope             snapshot.Scope
	sessionID, turnID string

	mu   sync.Mutex
	step *ledger.Step
	// anywhere is set once a tool has run that does not name the files it writes.
	anywhere bool
}

// watch returns the tools, with those that can write files made to wait for a snapshot.
func (u *undoStep) watch(offered toolset.Set) toolset.Set {
	watched := slices.Clone(offered)
	for i, tool := range offered {
		if tool.ReadOnly || tool.Writes == tools.WritesNoFiles {
			continue
		}
		u.snapshots.Warm(u.scope)
		watched[i].Run = func(ctx context.Context, input json.RawMessage) (agent.Result, error) {
			if tool.CallWrites != nil && !tool.CallWrites(input) {
				return tool.Run(ctx, input)
			}
			if err := u.begin(ctx, tool.Writes); err != nil {
				return agent.Result{}, &agent.Fatal{Err: protocol.Errorf(protocol.ExitHost, "nothing was changed, as it could not be undone: %v", err).
					WithHint("--no-snapshot works without undo")}
			}
			return tool.Run(ctx, input)
		}
	}
	return watched
}

func (u *undoStep) begin(ctx context.Context, writes tools.Writes) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.step == nil {
		before, err := u.snapshots.Baseline(ctx, u.scope)
		if err != nil {
			return err
		}
		if u.step, err = u.ledger.Begin(u.sessionID, u.turnID, before); err != nil {
			return err
		}
	}
	if u.anywhere || writes != tools.WritesAnywhere {
		return nil
	}
	u.anywhere = true
	return u.step.WatchUnkept(ctx)
}

// end must come after the turn's processes have ended.
func (u *undoStep) end(warn func(string)) {
	if u.step == nil {
		return
	}
	if err := u.step.EndNow(func(path string) bool { return u.anywhere || u.step.Claimed(path) }); err != nil {
		warn("what this turn changed could not be recorded, so undoing it also takes back any change from now on: " + err.Error())
	}
	for _, warning := range u.step.Warnings() {
		warn(warning)
	}
}
