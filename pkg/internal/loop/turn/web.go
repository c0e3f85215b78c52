package turn

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/loop/browser"
	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/web"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

const scout = "scout"

func webTools() []string {
	return []string{tools.BrowserName, tools.WebFetchName, tools.WebSearchName}
}

// lacksWebTool reports whether name is a web tool that this run cannot have.
func (r *Run) lacksWebTool(name string) bool {
	return r.Settings.NoNetwork && slices.Contains(webTools(), name) ||
		name == tools.WebSearchName && r.Settings.Web.SearchURL == "" ||
		name == tools.BrowserName && runtime.GOOS == "windows"
}

// scouts is the scout, if m has a web tool to lend it. It gets no tool that reads the project.
func (m *member) scouts() []library.Entry {
	if !slices.ContainsFunc(webTools(), m.has) {
		return nil
	}
	return []library.Entry{{Name: scout, Body: prompt.Scout, Fast: true, Tools: webTools()}}
}

// webAccess is one turn's. It starts nothing and looks at no file.
func (r *Run) webAccess(sessionID string) tools.WebAccess {
	if slices.Contains(r.Settings.Tools, tools.WebSearchName) && r.Settings.Web.SearchURL == "" {
		r.Stream.Warn("websearch is left out, as search_url is not set")
	}
	launch := sync.OnceValues(func() (browser.Launch, error) {
		launch, err := r.browserLaunch()
		if err != nil {
			return launch, err
		}
		session, err := r.Store.Session(sessionID)
		if session != nil {
			launch.Born = session.Created
		}
		return launch, err
	})
	return tools.WebAccess{
		Client: web.Client{Web: r.Settings.Web}, Mask: r.mask, LookOnly: r.Settings.Mode != protocol.ModeAgent,
		Browser: &browser.Client{Pool: &r.browsers, Session: sessionID, Dir: r.Tree.Caller.Dir, Timeout: r.Settings.Web.Timeout, Launch: launch},
	}
}

// browserLaunch has a policy that hides what is hidden from commands, and grants nothing to write.
func (r *Run) browserLaunch() (browser.Launch, error) {
	root, err := filepath.EvalSymlinks(r.Root)
	if err != nil {
		return browser.Launch{}, err
	}
	launch := browser.Launch{Network: r.Settings.Web.Network, Policy: sandbox.Policy{
		Level: r.policy.Level, Workspace: root, ReadOnlyWorkspace: true,
		TempParent: r.policy.TempParent, Hidden: r.policy.Hidden, Services: r.policy.Services,
	}}
	config := shell.Config{Root: root, Caller: r.Caller, Policy: r.policy, Secrets: r.secrets()}
	// A browser may run outside that policy, so no command may have planted it.
	config.Policy.Writable = slices.Concat(r.policy.Writable, r.policy.Caches)
	if named := r.Settings.Web.Browser; named != "" {
		launch.Command, err = shell.ServerCommand(config, []string{named}, r.Settings.Trust)
		return launch, err
	}
	for _, name := range browser.Programs() {
		if launch.Command, err = shell.ServerCommand(config, []string{name}, false); err == nil {
			return launch, nil
		}
	}
	return launch, errors.New("no Chrome or Chromium is on the PATH; the setting browser can name one")
}

// examineWeb starts and ends the browser, and asks the search server. A run goes on without either.
func (r *Run) examineWeb(ctx context.Context) (findings []protocol.Finding) {
	add := func(name, detail string, err error) {
		found := protocol.Finding{Topic: "web", Name: name, Status: protocol.FindingOK, Detail: detail}
		if err != nil {
			found.Status, found.Detail = protocol.FindingWarning, r.mask(err.Error())
		}
		findings = append(findings, found)
	}
	if r.wantsTool(tools.BrowserName) {
		if launch, err := r.browserLaunch(); err == nil {
			version, err := browser.Try(ctx, launch)
			add(tools.BrowserName, launch.Command.Path+" is "+version, err)
		} else if r.Settings.Web.Browser != "" {
			add(tools.BrowserName, "", err)
		}
	}
	if r.wantsTool(tools.WebSearchName) {
		_, err := web.Client{Web: r.Settings.Web}.Search(ctx, "test")
		add(tools.WebSearchName, "SearXNG answered", err)
	}
	return findings
}
