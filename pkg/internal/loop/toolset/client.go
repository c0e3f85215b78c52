package toolset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/schema"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/protocol"
)

const (
	maxClientTools      = 64
	maxClientToolBytes  = 32 << 10
	maxClientToolOutput = 50_000
)

// ClientTool is a tool that the client who started a run serves.
type ClientTool struct {
	protocol.AppTool
	input *schema.Schema
}

// NewClientTools checks what a client declared.
func NewClientTools(declared []protocol.AppTool) ([]ClientTool, error) {
	if len(declared) > maxClientTools {
		return nil, fmt.Errorf("a client can declare at most %d tools", maxClientTools)
	}
	var checked []ClientTool
	for _, tool := range declared {
		if slices.ContainsFunc(checked, func(other ClientTool) bool { return other.Name == tool.Name }) {
			return nil, fmt.Errorf("two tools are called %s", tool.Name)
		}
		next, err := newClientTool(tool)
		if err != nil {
			return nil, fmt.Errorf("the tool %.80q %w", tool.Name, err)
		}
		checked = append(checked, next)
	}
	return checked, nil
}

func newClientTool(tool protocol.AppTool) (_ ClientTool, err error) {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if len(tool.Schema) == 0 || string(tool.Schema) == "null" {
		tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	switch {
	case tool.Name == "" || len(tool.Name) > 64 || strings.Trim(tool.Name, nameBytes) != "":
		return ClientTool{}, errors.New("needs a name of up to 64 letters, digits, hyphens and underscores")
	case isReserved(tool.Name):
		return ClientTool{}, errors.New("has the name of one of codepapr's own")
	case len(tool.Description)+len(tool.Schema) > maxClientToolBytes:
		return ClientTool{}, fmt.Errorf("is over the limit of %d KiB", maxClientToolBytes>>10)
	case gjson.GetBytes(tool.Schema, "type").Str != "object":
		return ClientTool{}, errors.New(`needs a schema with "type":"object"`)
	}
	input, err := schema.Compile(tool.Schema)
	if err != nil {
		return ClientTool{}, fmt.Errorf("cannot be used: %s", err.Error())
	}
	return ClientTool{tool, input}, nil
}

func isReserved(name string) bool {
	advisers := Set{tools.Plan(nil), tools.Verdict(nil)}
	return strings.HasPrefix(name, mcpPrefix) || name == minimalSet || name == emptySet || catalog().Has(name) || advisers.Has(name)
}

// CallClient has the client that started a run serve one of its tools.
type CallClient func(context.Context, protocol.AppToolCall) (output string, err error)

func clientSet(declared []ClientTool, call CallClient) Set {
	traits := tools.Traits{NoWorkspace: true, Shorten: func(text string) string { return compact.Clip(text, maxClientToolOutput) }}
	set := make(Set, len(declared))
	for i, tool := range declared {
		set[i] = tools.Tool{Traits: traits, Tool: agent.Tool{
			ToolSpec: model.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}, ReadOnly: tool.ReadOnly,
			Run: func(ctx context.Context, input json.RawMessage) (agent.Result, error) {
				input, err := tool.input.Check(ctx, string(input))
				if err != nil {
					return agent.Result{}, fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
				}
				output, err := call(ctx, protocol.AppToolCall{CallID: agent.CallOf(ctx).ID, Tool: tool.Name, Input: input})
				if err != nil && ctx.Err() == nil {
					return agent.Result{Text: err.Error(), Failed: true}, nil
				}
				return agent.Result{Text: output}, err
			},
		}}
	}
	return set
}
