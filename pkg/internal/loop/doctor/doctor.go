// Package doctor tries everything that a run would depend on, and reports what it finds.
package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/browser"
	"github.com/codepapr/codepapr/pkg/internal/loop/lsp"
	"github.com/codepapr/codepapr/pkg/internal/loop/mcp"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/servers"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/loop/web"
	"github.com/codepapr/codepapr/pkg/internal/secret"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

const timeout = time.Minute

// exam collects the findings of one call of Examine.
type exam struct {
	runtime  *turn.Runtime
	settings *config.Settings
	keys     *config.Keyring
	findings []protocol.Finding
}

// Examine tries what a run with these options would depend on. Whatever it starts, it ends.
func Examine(ctx context.Context, rt *turn.Runtime, caller protocol.Caller, options protocol.Options) []protocol.Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, protocol.Errorf(protocol.ExitUnavailable, "there was no answer within %v", timeout))
	defer cancel()
	settings, err := config.Resolve(rt.Root, caller, options)
	if err != nil {
		return []protocol.Finding{required("setting", "settings", "", err)}
	}
	e := &exam{runtime: rt, settings: settings, keys: settings.Keyring()}
	for _, shown := range settings.Shown {
		e.add(protocol.Finding{Topic: "setting", Name: shown.Key, Status: protocol.FindingOK, Detail: shown.Value, Origin: shown.Origin})
	}
	e.warn("setting", settings.Warnings)
	e.models(ctx)

	policy, warnings, err := tree.Confine(rt.Root, rt.StateDir, caller, settings)
	e.add(required("sandbox", "level", string(policy.Level), err))
	e.warn("sandbox", warnings)
	if err != nil {
		return e.findings
	}
	t, err := rt.OpenTree(caller, policy, settings, e.keys)
	if err != nil {
		return append(e.findings, required("sandbox", "workspace", "", err))
	}
	defer t.Close()
	launcher := servers.Launcher{Tree: t, Settings: settings, HTTP: rt.Models}
	e.programs(ctx, t)
	e.languageServers(ctx, launcher)
	e.mcpServers(ctx, launcher)
	e.web(ctx, launcher)
	return secret.Record(t.Masker, e.findings)
}

func (e *exam) add(found protocol.Finding) { e.findings = append(e.findings, found) }

func (e *exam) warn(topic string, warnings []string) {
	for _, warning := range warnings {
		e.add(protocol.Finding{Topic: topic, Name: "warning", Status: protocol.FindingWarning, Detail: warning})
	}
}

// required is the finding for something that a run needs: a success with
// detail, or the failure with which err would end the run.
func required(topic, name, detail string, err error) protocol.Finding {
	if err == nil {
		return protocol.Finding{Topic: topic, Name: name, Status: protocol.FindingOK, Detail: detail}
	}
	ending := turn.EndingOf(err)
	return protocol.Finding{
		Topic: topic, Name: name, Status: protocol.FindingFailed, Detail: ending.Message, Hint: ending.Hint, ExitCode: ending.ExitCode,
	}
}

// optional is the finding for something that a run can do without, so that err is only a warning.
func optional(topic, name, detail string, err error) protocol.Finding {
	if err != nil {
		return protocol.Finding{Topic: topic, Name: name, Status: protocol.FindingWarning, Detail: err.Error()}
	}
	return required(topic, name, detail, nil)
}

func (e *exam) models(ctx context.Context) {
	seen := map[string]bool{}
	for _, use := range config.Uses() {
		endpoint, err := e.settings.Endpoint(use)
		if seen[endpoint.Name] {
			continue
		}
		seen[endpoint.Name] = true
		var detail string
		if err == nil {
			err = e.keys.RunCommand(ctx, endpoint)
		}
		if err == nil {
			endpoint, err = e.keys.Authorize(endpoint)
		}
		if err == nil {
			detail, err = e.reach(ctx, endpoint)
		}
		e.add(required("model", use.String(), detail, err))
	}
	e.warn("model", e.keys.Warnings)
}

func (e *exam) reach(ctx context.Context, endpoint config.Endpoint) (string, error) {
	endpoint.Retries = 0
	opened, err := e.runtime.Models.Open(endpoint)
	if err != nil || endpoint.Script != "" {
		return endpoint.Name + " can be read", err
	}
	started := time.Now()
	request := model.Request{
		Agent: "doctor", System: "Answer in one word.", Messages: []model.Message{{Role: model.RoleUser, Content: "Say OK."}},
	}
	_, err = opened.Complete(ctx, request, unobserved{})
	detail := fmt.Sprintf("%s answered in %v on the %s wire", endpoint.Name, time.Since(started).Round(time.Millisecond), endpoint.Wire)
	if endpoint.Key != "" {
		detail += ", with the key from " + endpoint.KeyOrigin
	}
	return detail, err
}

type unobserved struct{}

func (unobserved) Text(string)                      {}
func (unobserved) Reasoning(string)                 {}
func (unobserved) Retry(int, string, time.Duration) {}

// programs looks for them from inside the sandbox, since that is where they must work.
func (e *exam) programs(ctx context.Context, t *tree.Tree) {
	checks := t.CheckShell()
	defer checks.Close()
	for _, program := range []struct{ name, script, without string }{
		{"bash", `test -n "$BASH_VERSION" && echo "$BASH_VERSION"`, "commands and checks run by sh"},
		{"git", "git --version", "verify cannot show a diff"},
	} {
		ran, err := checks.Run(ctx, shell.Command{Script: program.script})
		version, _, _ := strings.Cut(ran.Output, "\n")
		found := required("program", program.name, version, err)
		if err == nil && ran.ExitCode != 0 {
			found.Status, found.Detail = protocol.FindingWarning, "not found, so "+program.without
		}
		e.add(found)
	}
}

// languageServers tries each that is installed or named in the settings.
func (e *exam) languageServers(ctx context.Context, launcher servers.Launcher) {
	for _, server := range e.settings.LanguageServers() {
		launch, err := launcher.LanguageServer(server)
		if err != nil && server.Origin == "" {
			continue
		}
		if err == nil {
			err = lsp.Try(ctx, launch)
		}
		found := optional("lsp", server.Name, launch.Command.Path, err)
		found.Origin = server.Origin
		e.add(found)
	}
}

func (e *exam) mcpServers(ctx context.Context, launcher servers.Launcher) {
	var pool mcp.Pool
	defer pool.Close()
	for _, server := range launcher.OpenMCP(ctx, &pool, e.settings.MCPServers) {
		found := protocol.Finding{Topic: "mcp", Name: server.Settings.Name, Status: protocol.FindingWarning}
		var warnings []string
		switch {
		case server.Err == nil:
			var names []string
			for _, tool := range server.Tools(nil) {
				names = append(names, strings.TrimPrefix(tool.Name, mcp.Prefix(found.Name)))
			}
			found.Status, warnings = protocol.FindingOK, server.Warnings()
			found.Detail = strings.TrimSuffix(fmt.Sprintf("over %s, with %d tools: %s", server.Settings.Transport, len(names), strings.Join(names, ", ")), ": ")
		case server.Settings.Required:
			found = required(found.Topic, found.Name, "", protocol.Errorf(protocol.ExitHost, "%v", server.Err))
		default:
			found.Detail = server.Err.Error()
		}
		found.Origin = server.Settings.Origin
		e.add(found)
		e.warn("mcp", warnings)
	}
}

// web tries the browser and the search server.
func (e *exam) web(ctx context.Context, launcher servers.Launcher) {
	filter := toolset.Filter{Settings: e.settings}
	if filter.AllowsBuiltIn(tools.BrowserName) {
		if launch, err := launcher.Browser(); err == nil {
			version, err := browser.Try(ctx, launch)
			e.add(optional("web", tools.BrowserName, launch.Command.Path+" is "+version, err))
		} else if e.settings.Web.Browser != "" {
			e.add(optional("web", tools.BrowserName, "", err))
		}
	}
	if filter.AllowsBuiltIn(tools.WebSearchName) {
		_, err := web.Client{Web: e.settings.Web}.Search(ctx, "test")
		e.add(optional("web", tools.WebSearchName, "SearXNG answered", err))
	}
}
