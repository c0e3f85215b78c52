package tools

import (
	"context"
	_ "embed"
	"fmt"
	"github.com/codepapr/codepapr/pkg/internal/config"
	"runtime"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/browser"
	"github.com/codepapr/codepapr/pkg/internal/loop/web"
)

// BrowserName is the name of the tool that drives a browser.
const BrowserName = "browser"

//go:embed browser.md
var browserDescription string

// WebAccess serves the browser, webfetch and websearch tools.
type WebAccess struct {
	Client  web.Client
	Browser *browser.Client
	// LookOnly refuses click and type, which can change what a site holds.
	LookOnly bool
}

type browserArgs struct {
	Action   string `json:"action"`
	URL      string `json:"url,omitempty"`
	Selector string `json:"selector,omitempty"`
	Text     string `json:"text,omitempty"`
}

// Browser returns the tool that drives the session's browser. It changes nothing in the workspace.
func Browser(env *Env) Tool {
	s := spec{name: BrowserName, description: browserDescription, readOnly: true, alone: true}
	s.traits = Traits{Web: true, Available: func(*config.Settings) bool { return runtime.GOOS != "windows" }}
	return define(s, func(ctx context.Context, args browserArgs) (result agent.Result, err error) {
		tab, action := env.Web.Browser, strings.ToLower(strings.TrimSpace(args.Action))
		if env.Web.LookOnly && (action == "click" || action == "type") {
			return result, &agent.Denied{Reason: action + " can change what a site holds, which this mode does not allow"}
		}
		switch action {
		case "open":
			result.Text, err = tab.Open(ctx, args.URL)
		case "read":
			result.Text, err = tab.Read(ctx, args.Selector)
		case "click":
			result.Text, err = tab.Click(ctx, args.Selector)
		case "type":
			result.Text, err = tab.Type(ctx, args.Selector, args.Text)
		case "console":
			result.Text, err = tab.Console(ctx)
		case "screenshot":
			var png []byte
			if png, result.Text, err = tab.Screenshot(ctx, args.Selector); err == nil {
				result.Images, err = webImage(png)
			}
		case "close":
			tab.Close()
			return agent.Result{Text: "[closed]"}, nil
		default:
			return result, fmt.Errorf("action must be open, read, click, type, screenshot, console or close, not %.60q", args.Action)
		}
		if part := webPart(result.Text, 0); len(part) < len(result.Text) {
			result.Text = part + "\n[there is more]"
		}
		// An error may quote the page too.
		result.Untrusted = true
		return result, err
	})
}
