package turn

import (
	"cmp"
	"context"
	"errors"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/protocol"
)

// compactor returns that of a stored session.
func (r *Run) compactor(session *Session) *compact.Compactor {
	return &compact.Compactor{
		Conversation: session, Model: r.fast, ModelWindow: r.fast.Window, Publish: r.Stream.Publish,
		Carry: func() (string, error) { return r.carried(session.ID) },
		Keep:  func(summary string) error { return r.keepCheckpoint(session.ID, summary, session.Untrusted()) },
	}
}

// Compact shrinks a session between turns. The caller holds its turn lock. The
// bootstrap stays as it is: the caller may be cron, in another folder.
func (r *Run) Compact(ctx context.Context, session *Session, params protocol.CompactParams) (result protocol.CompactResult, err error) {
	if err := session.Load(r.Store); err != nil {
		return result, err
	}
	if session.Empty() && !params.Routine {
		return result, noHistory(session.ID)
	}
	result.SessionID, result.TokensBefore = session.ID, session.Tokens()
	least := 0
	if params.MinTokens != nil {
		least = *params.MinTokens
	} else if params.Routine {
		least = cmp.Or(r.Settings.Window(), session.Window()) / 2
	}
	ending := &Ending{Status: protocol.StatusSkipped, Reason: protocol.ReasonSmall}
	if result.TokensBefore >= least {
		ending = r.shrink(ctx, session, params)
	}
	result.Closing, result.Generation, result.TokensAfter = r.Closing(ending, Mark{}), session.Surface().Generation, session.Tokens()
	return result, nil
}

func (r *Run) shrink(ctx context.Context, session *Session, params protocol.CompactParams) *Ending {
	switch err := r.compactor(session).Shrink(ctx, params.PruneOnly, params.DryRun); {
	case errors.Is(err, compact.ErrNoGain):
		return &Ending{Status: protocol.StatusSkipped, Reason: protocol.ReasonNoGain}
	case err != nil:
		return EndingOf(err)
	case params.DryRun && params.PruneOnly:
		return &Ending{Status: protocol.StatusWouldPrune}
	case params.DryRun:
		return &Ending{Status: protocol.StatusWouldCompact}
	case params.PruneOnly:
		return &Ending{Status: protocol.StatusPruned}
	}
	return &Ending{Status: protocol.StatusCompacted}
}

func noHistory(sessionID string) error {
	return protocol.Errorf(protocol.ExitUsage, "the session %q has no history", sessionID).WithHint("name another with --session ID, or give --last")
}

// peek loads a session beside any turn that is using it.
func (rt *Runtime) peek(sessionID string) (*Session, error) {
	session := &Session{ID: sessionID}
	if err := session.Load(rt.Store); err != nil {
		return nil, err
	}
	if session.Empty() {
		return nil, noHistory(sessionID)
	}
	return session, nil
}

// Surface describes what a session's model sees.
func (rt *Runtime) Surface(sessionID string) (protocol.Surface, error) {
	session, err := rt.peek(sessionID)
	if err != nil {
		return protocol.Surface{}, err
	}
	current := session.Surface()
	surface := protocol.Surface{
		SessionID: sessionID, Generation: current.Generation, Model: current.Model, Window: session.Window(),
		Layers: session.Layers(), PrefixHash: current.PrefixHash(),
	}
	for _, layer := range surface.Layers {
		surface.Tokens += layer.Tokens
	}
	input, cached, err := rt.Store.TokensSent(sessionID)
	surface.CacheHitRate = float64(cached) / float64(max(input, 1))
	return surface, err
}

// NextRequest returns the body that a session's next request starts from. With
// no model set, it is that of the session's model on the Chat Completions wire.
func (rt *Runtime) NextRequest(sessionID string, caller protocol.Caller, options protocol.Options) ([]byte, error) {
	session, err := rt.peek(sessionID)
	if err != nil {
		return nil, err
	}
	settings, err := config.Resolve(rt.Root, caller, options)
	if err != nil {
		return nil, err
	}
	endpoint, err := settings.Endpoint(config.UseMain)
	if err != nil || endpoint.Script != "" {
		endpoint = config.Endpoint{Name: session.Surface().Model, Wire: config.WireChat}
	}
	return model.Body(endpoint, session.Request())
}
