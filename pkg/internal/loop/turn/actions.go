package turn

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
)

// Actions follows the calls that may have had an effect, in the workspace or outside
// it: those of every tool that does more than look at files. It is safe for concurrent use.
type Actions struct {
	begun, ended atomic.Int64
}

// Mark returns a function that reports whether any such call has been running since Mark.
func (a *Actions) Mark() (acted func() bool) {
	ended := a.ended.Load()
	return func() bool { return a.begun.Load() > ended }
}

// watch returns the tools, with their calls counted.
func (a *Actions) watch(offered toolset.Set) toolset.Set {
	watched := slices.Clone(offered)
	for i, tool := range offered {
		if tool.Inspects {
			continue
		}
		watched[i].Run = func(ctx context.Context, input json.RawMessage) (agent.Result, error) {
			a.begun.Add(1)
			defer a.ended.Add(1)
			return tool.Run(ctx, input)
		}
	}
	return watched
}
