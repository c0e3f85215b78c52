// Package turn assembles a run from its settings: the models, the tools and
// the conversation of the worker, the planner and the verifier. It is all of
// the loop that the host and the goal see.
package turn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/browser"
	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/lsp"
	"github.com/codepapr/codepapr/pkg/internal/loop/mcp"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/router"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/state/ledger"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

// Runtime is what the runs of one workspace share.
type Runtime struct {
	Root, StateDir string
	Store          *store.Store
	Snapshots      *snapshot.Store
	Ledger         *ledger.Ledger
	models         *model.Client

	languageServers lsp.Pool
	mcpPool         mcp.Pool
	browsers        browser.Pool
}

// NewRuntime returns the Runtime of the workspace at root. It must be closed.
func NewRuntime(root, stateDir string, s *store.Store) *Runtime {
	return &Runtime{Root: root, StateDir: stateDir, Store: s, models: model.NewClient()}
}

// Close releases what was kept warm between runs.
func (rt *Runtime) Close() {
	rt.mcpPool.Close()
	rt.models.Close()
	rt.languageServers.Close()
	rt.browsers.Close()
}

// Needs says which models a run will ask, and what its client brings to it.
type Needs struct {
	Worker, Verifier, Fast bool
	// App takes the worker's place, if set.
	App         *library.AppAgent
	ClientTools []ClientTool
	// Dir, if set, is the folder to work in. Flags are still read from the caller's.
	Dir string
	// DefaultTimeout applies if the settings have no timeout.
	DefaultTimeout time.Duration
	// ForceAsk, if set, turns agent mode into ask mode, and is the warning that says why.
	ForceAsk string
}

// Run is one turn, goal or verification that a client started.
type Run struct {
	*Runtime
	Caller   protocol.Caller
	Settings *config.Settings
	// Stream must be set before Begin.
	Stream *bus.Stream
	// Overlays, if set before Begin, are read in place of their files.
	Overlays    *workspace.Overlays
	ClientTools []ClientTool
	// Tree is where the run works. Begin opens it.
	Tree *tree.Tree

	worker, verifier, fast router.Route
	router                 *router.Router
	keys                   *config.Keyring
	warnings               []string
	dir                    string
	policy                 sandbox.Policy
	app                    *library.AppAgent
	mcpServers             []*mcp.Server // nil before the first turn
	asker                  Asker
	recorder               *model.Recorder
	denials                denials
}

// Prepare resolves a run's settings and models, and changes nothing. Its error
// is a *protocol.Error.
func (rt *Runtime) Prepare(caller protocol.Caller, options protocol.Options, needs Needs) (*Run, error) {
	settings, err := config.Resolve(rt.Root, caller, options)
	if err != nil {
		return nil, err
	}
	r := &Run{Runtime: rt, Caller: caller, Settings: settings, ClientTools: needs.ClientTools, app: needs.App}
	r.keys, r.dir = settings.Keyring(), cmp.Or(needs.Dir, caller.Dir)
	r.narrowToApp()
	settings.Timeout = cmp.Or(settings.Timeout, needs.DefaultTimeout)
	if err := r.confine(); err != nil {
		return nil, err
	}
	if err := r.checkToolNames(); err != nil {
		return nil, err
	}
	budget := router.Budget{Requests: settings.MaxRounds, Tokens: settings.TokenBudget, CostUSD: settings.MaxCost}
	r.router = &router.Router{Endpoints: settings, Keys: r.keys, Open: rt.models.Open, Meter: router.NewMeter(budget)}
	if needs.Worker {
		if r.worker, err = r.router.Route(config.UseMain); err != nil {
			return nil, err
		}
	}
	if needs.Worker || needs.Fast {
		if r.fast, err = r.router.Route(config.UseFast); err != nil {
			return nil, err
		}
	}
	if needs.Verifier {
		if r.verifier, err = r.router.Route(config.UseVerifier); err != nil {
			return nil, err
		}
	}
	r.warnings = slices.Concat(settings.Warnings, r.keys.Warnings)
	if needs.ForceAsk != "" && settings.Mode == protocol.ModeAgent {
		settings.Mode, r.warnings = protocol.ModeAsk, append(r.warnings, needs.ForceAsk)
	}
	return r, nil
}

// Begin makes the run ready to work, and publishes the warnings of its
// settings. End must follow, also after an error.
func (r *Run) Begin(ctx context.Context, asker Asker) (err error) {
	r.asker = asker
	if err := r.router.Start(ctx, r.Stream.Warn); err != nil {
		return err
	}
	for _, warning := range r.warnings {
		r.Stream.Warn(warning)
	}
	r.importLegacyMemory()
	if r.Settings.Record != "" {
		if r.recorder, err = model.Record(r.Settings.Record, r.Caller.Umask); err != nil {
			return err
		}
		r.router.Record(r.recorder)
	}
	if r.Tree, err = r.openTree(); err == nil {
		r.Tree.Files.See(r.Overlays)
	}
	return err
}

// confine settles the policy of the run's commands, and adds what it lacks to the warnings.
func (r *Run) confine() (err error) {
	var warnings []string
	r.policy, warnings, err = tree.Confine(r.Root, r.StateDir, r.Caller, r.Settings)
	r.Settings.Warnings = append(r.Settings.Warnings, warnings...)
	return err
}

func (r *Run) openTree() (*tree.Tree, error) {
	caller := r.Caller
	caller.Dir = r.dir
	return tree.Open(tree.Config{
		Root: r.Root, StateDir: r.StateDir, Caller: caller, Policy: r.policy, Secrets: r.secrets(), Snapshots: r.Snapshots,
	})
}

// End releases the run's files, and warns if its recording is incomplete.
func (r *Run) End() {
	if r.Tree != nil {
		r.Tree.Close()
	}
	if r.recorder != nil {
		if err := r.recorder.Close(); err != nil {
			r.Stream.Warn(err.Error())
		}
	}
}

// OwnFiles are the absolute paths that the run and its caller write for
// themselves. They are no part of a change.
func (r *Run) OwnFiles() []string {
	files := append([]string{r.StateDir}, r.Caller.OutputFiles...)
	if r.Settings.Record != "" {
		files = append(files, r.Settings.Record)
	}
	return files
}
