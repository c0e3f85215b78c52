package turn

import (
	"context"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/protocol"
)

// Turn has the worker answer input, and returns the answer. The caller holds
// the session's turn lock. No process of the turn is left when it returns.
func (r *Run) Turn(ctx context.Context, session *Session, input Input) (string, error) {
	r.Tree.Files.Watch(func(file string) { r.Ledger.Claim(session.ID, file) })
	undo := &undoable{run: r, sessionID: session.ID, turnID: input.TurnID}
	defer undo.end()
	commands := r.Tree.Shell()
	defer commands.Close()
	defer r.Stream.Flush()
	r.Stream.Publish(protocol.TurnStarted{TurnID: input.TurnID, Model: r.worker.Name, Sandbox: string(r.policy.Level)})

	if err := session.Load(r.Store); err != nil {
		return "", err
	}
	if err := r.mayJoin(session); err != nil {
		return "", err
	}
	if err := r.connectMCP(ctx); err != nil {
		return "", err
	}
	env := r.askingEnv(commands, r.Stream)
	env.SessionID, env.Untrusted = session.ID, session.Untrusted
	offered := r.equip(ctx, env, undo, input.Undoable)
	t, err := r.open(ctx, session, offered, input)
	if err != nil {
		return "", err
	}
	worker, _ := r.lead()
	worker.Model, worker.Tools, worker.Transcript = r.worker, offered, t
	worker.Shrink, worker.Review, worker.Observer = t.shrink, input.review(), observer{r.Stream, &r.denials}
	return worker.Run(ctx)
}

// open frames the session for this turn, and adds the user's message.
func (r *Run) open(ctx context.Context, session *Session, offered []agent.Tool, input Input) (*transcript, error) {
	frame := r.frame(ctx, offered)
	if err := session.Frame(frame); err != nil {
		return nil, err
	}
	content := input.content()
	if err := session.Admit(content); err != nil {
		return nil, err
	}
	if input.Piped != "" {
		if err := session.Distrust(); err != nil {
			return nil, err
		}
	}
	recalled, err := r.recall(session.ID, session.Surface().Bootstrap, input.Text)
	if err != nil {
		return nil, err
	}
	t := &transcript{Compactor: r.compactor(session), turnID: input.TurnID}
	t.Bootstrap = frame.Bootstrap
	return t, t.addUser(prompt.Preamble(recalled+input.notes(), time.Now()), content, input.images...)
}
