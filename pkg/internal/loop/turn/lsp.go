package turn

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/lsp"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

// codeAccess is one turn's. It starts nothing and looks at no file.
func (r *Run) codeAccess() tools.CodeAccess {
	access := tools.CodeAccess{NoRename: r.Settings.Mode != protocol.ModeAgent}
	if r.wantsTool(tools.LSPName) {
		access.Client = &lsp.Client{
			Pool: &r.languageServers, Files: r.Tree.Files, Vars: r.Caller.Env, Servers: r.Settings.LanguageServers(), Launch: r.launchOf,
		}
	}
	return access
}

// launchOf confines a server as the run's commands are, but for this: it runs
// the project's code and outlasts the turn, so it writes to caches alone.
func (r *Run) launchOf(server config.LanguageServer) (lsp.Launch, error) {
	root, err := filepath.EvalSymlinks(r.Root)
	if err != nil {
		return lsp.Launch{}, err
	}
	command, err := shell.ServerCommand(
		shell.Config{Root: root, Caller: r.Caller, Policy: r.policy, Secrets: r.secrets()}, server.Command, r.Settings.Trust)
	policy := r.policy
	policy.ReadOnlyWorkspace, policy.Readable, policy.Writable = true, slices.Concat(policy.Readable, policy.Writable), nil
	return lsp.Launch{Server: server, Command: command, Policy: policy}, err
}

// examineLanguageServers starts, and ends, each that is installed or set.
func (r *Run) examineLanguageServers(ctx context.Context) (findings []protocol.Finding) {
	for _, server := range r.Settings.LanguageServers() {
		launch, err := r.launchOf(server)
		if err != nil && server.Origin == "" {
			continue
		}
		if err == nil {
			err = lsp.Try(ctx, launch)
		}
		found := protocol.Finding{Topic: "lsp", Name: server.Name, Status: protocol.FindingOK, Detail: launch.Command.Path, Origin: server.Origin}
		if err != nil { // a run goes on without it
			found.Status, found.Detail = protocol.FindingWarning, r.mask(err.Error())
		}
		findings = append(findings, found)
	}
	return findings
}
