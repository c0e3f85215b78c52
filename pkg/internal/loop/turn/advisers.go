package turn

import (
	"context"
	"errors"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/router"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/protocol"
)

// The most replies in which the planner and the verifier must come to an end.
const (
	plannerRounds  = 12
	verifierRounds = 20
)

// Plan asks the planner for steps. There are none when it gives no plan.
func (r *Run) Plan(ctx context.Context, t *tree.Tree, brief string) ([]string, error) {
	var steps []string
	bootstrap := prompt.Bootstrap{Root: r.Root, Dir: r.Tree.Caller.Dir, Guides: r.guides(ctx), Persona: r.Settings.System}
	planner := agent.Agent{Name: "planner", MaxRounds: plannerRounds}
	if budget := r.Settings.MaxRounds; budget > 0 {
		// A planner that gets nowhere must leave most of the run's requests to the worker.
		planner.MaxRounds = min(plannerRounds, max(1, budget/3))
	}
	err := r.consult(ctx, t, planner, r.worker, prompt.Planner+bootstrap.String(), brief, tools.Plan(&steps))
	if gaveUp(err) {
		err = nil
	}
	return steps, err
}

// Verify asks the verifier, which knows only brief and what it reads in t. Without
// an error there is a verdict.
func (r *Run) Verify(ctx context.Context, t *tree.Tree, brief string) (*protocol.Verdict, error) {
	noVerdict := &Ending{
		protocol.StatusFailed, protocol.ReasonNoVerdict, protocol.ExitModel,
		"the verifier gave no verdict", "name a model that can call tools with --verifier-model",
	}
	var verdict *protocol.Verdict
	reminded := false
	verifier := agent.Agent{Name: "verifier", MaxRounds: verifierRounds}
	verifier.Review = func(string) (string, error) {
		if reminded {
			return "", noVerdict
		}
		reminded = true
		return "Only a call of the `verdict` tool counts. Call it now.", nil
	}
	bootstrap := prompt.Bootstrap{Root: t.Files.Root(), Dir: t.Caller.Dir}
	err := r.consult(ctx, t, verifier, r.verifier, prompt.Verifier+bootstrap.String(), brief, tools.Verdict(&verdict))
	switch {
	case gaveUp(err):
		return nil, noVerdict
	case err != nil:
		return nil, err
	}
	return verdict, nil
}

// consult runs an agent in a fresh context that is not kept, with the reading
// tools and the one by which it ends.
func (r *Run) consult(ctx context.Context, t *tree.Tree, adviser agent.Agent, m router.Route, system, brief string, final agent.Tool) error {
	adviser.Tools = append(r.masking(readingTools(r.toolEnv(t, nil))), final)
	_, err := r.converse(ctx, adviser, m, r.Stream.For(adviser.Name), system, r.mask(brief), new(compact.Conversation))
	return err
}

// converse has an agent answer brief in c, which is new and is kept nowhere.
func (r *Run) converse(ctx context.Context, a agent.Agent, m router.Route, stream *bus.Stream, system, brief string, c *compact.Conversation) (string, error) {
	defer stream.Flush()
	err := c.Frame(compact.Frame{
		Prefix: compact.Prefix{System: validText(system), Tools: specsOf(a.Tools)}, Model: m.Name, Window: m.Window,
		Bootstrap: func() (string, error) { return "", nil },
	})
	if err != nil {
		return "", err
	}
	t := &transcript{Compactor: &compact.Compactor{Conversation: c, Model: m, Publish: stream.Publish}}
	if err := t.addUser(prompt.Preamble("", time.Now()), brief); err != nil {
		return "", err
	}
	a.Model, a.Transcript, a.Shrink, a.Observer = m, t, t.shrink, observer{stream, &r.denials}
	return a.Run(ctx)
}

// VerifierRoom is the most bytes that the verifier's brief should take: about
// half its window. It is zero when the window is not known.
func (r *Run) VerifierRoom() int { return r.verifier.Window * 2 }

// gaveUp reports whether an agent's server worked and the agent got nowhere.
func gaveUp(err error) bool {
	return errors.Is(err, agent.ErrRounds) || errors.Is(err, agent.ErrLoop) || errors.Is(err, agent.ErrNoAnswer)
}
