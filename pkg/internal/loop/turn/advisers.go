package turn

import (
	"context"
	"errors"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/router"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/protocol"
)

// The most replies in which the planner and the verifier must come to an end.
const (
	plannerRounds  = 12
	verifierRounds = 20
)

// Advisers are a goal's planner and verifier. Each call starts a new
// conversation, which is not stored, with tools that can only read.
type Advisers struct {
	settings          *config.Settings
	planner, verifier router.Route
	events            observer
}

// Plan asks the planner for steps. There are none when it gives no plan.
func (a *Advisers) Plan(ctx context.Context, t *tree.Tree, brief string) ([]string, error) {
	var steps []string
	planner := sideAgent{
		Agent: agent.Agent{Name: "planner", MaxRounds: plannerRounds}, route: a.planner,
		system: prompt.Planner + newBootstrap(ctx, t, a.settings, a.events.Warn).String(),
		tools:  toolset.Inspecting(t, tools.Plan(&steps)),
	}
	if budget := a.settings.MaxRounds; budget > 0 {
		// A planner that gets nowhere must leave most of the run's requests to the worker.
		planner.MaxRounds = min(plannerRounds, max(1, budget/3))
	}
	err := a.ask(ctx, planner, t.Mask(brief))
	if gaveUp(err) {
		err = nil
	}
	return steps, err
}

// Verify asks the verifier, which knows only brief and what it reads in t. It
// returns a verdict or an error.
func (a *Advisers) Verify(ctx context.Context, t *tree.Tree, brief string) (*protocol.Verdict, error) {
	noVerdict := &Ending{
		protocol.StatusFailed, protocol.ReasonNoVerdict, protocol.ExitModel,
		"the verifier gave no verdict", "name a model that can call tools with --verifier-model",
	}
	var verdict *protocol.Verdict
	bootstrap := prompt.Bootstrap{Root: t.Files.Root(), Dir: t.Caller.Dir}
	verifier := sideAgent{
		Agent: agent.Agent{Name: "verifier", MaxRounds: verifierRounds}, route: a.verifier,
		system: prompt.Verifier + bootstrap.String(), tools: toolset.Inspecting(t, tools.Verdict(&verdict)),
	}
	reminded := false
	verifier.Review = func(string) (string, error) {
		if reminded {
			return "", noVerdict
		}
		reminded = true
		return "Only a call of the `verdict` tool counts. Call it now.", nil
	}
	switch err := a.ask(ctx, verifier, t.Mask(brief)); {
	case gaveUp(err):
		return nil, noVerdict
	case err != nil:
		return nil, err
	}
	return verdict, nil
}

func (a *Advisers) ask(ctx context.Context, adviser sideAgent, brief string) error {
	_, err := adviser.answer(ctx, a.events.on(a.events.For(adviser.Name)), new(compact.Conversation), brief)
	return err
}

// VerifierRoom is the most bytes that the verifier's brief should take: about
// half its window. It is zero when the window is not known.
func (a *Advisers) VerifierRoom() int { return a.verifier.Window * 2 }

// gaveUp reports whether an agent got nowhere although its model's server worked.
func gaveUp(err error) bool {
	return errors.Is(err, agent.ErrRounds) || errors.Is(err, agent.ErrLoop) || errors.Is(err, agent.ErrNoAnswer)
}
