package tools

import (
	"context"
	_ "embed"
	"github.com/codepapr/codepapr/pkg/internal/config"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
)

// WebSearchName is the name of the tool that searches the web.
const WebSearchName = "websearch"

//go:embed websearch.md
var webSearchDescription string

type webSearchArgs struct {
	Query string `json:"query"`
}

// WebSearch returns the tool that asks the user's SearXNG server.
func WebSearch(env *Env) Tool {
	s := spec{name: WebSearchName, description: webSearchDescription, readOnly: true}
	s.traits = Traits{Web: true, NoWorkspace: true, Available: func(s *config.Settings) bool { return s.Web.SearchURL != "" }}
	return define(s, func(ctx context.Context, args webSearchArgs) (agent.Result, error) {
		text, err := env.Web.Client.Search(ctx, args.Query)
		return agent.Result{Text: webPart(text, 0), Untrusted: true}, err
	})
}
