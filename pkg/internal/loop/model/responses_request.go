package model

import (
	"encoding/json"
	"net/http"
	"sync/atomic"

	"github.com/codepapr/codepapr/pkg/internal/config"
)

// minResponsesCap is the lowest max_output_tokens that OpenAI takes.
const minResponsesCap = 16

// responsesWire is OpenAI's Responses API, with nothing stored on the server.
type responsesWire struct {
	options
	// Each is set once the server has refused that part: summaries need a verified
	// account, and encrypted reasoning a model that reasons and the key that got it.
	noSummary, noInclude, dropReasoning atomic.Bool
}

type responsesRequest struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	MaxTokens int      `json:"max_output_tokens,omitempty"`
	sampling
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Tools        []responsesTool `json:"tools,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	// Input holds responsesItem, and json.RawMessage for reasoning.
	Input []any `json:"input"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is sent as false, since strict schemas allow no optional argument.
	Strict bool `json:"strict"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      Role            `json:"role,omitempty"`
	Status    string          `json:"status,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   []responsesPart `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	// Output is a string, or a []responsesPart where there are images.
	Output any `json:"output,omitempty"`
}

type responsesPart struct {
	Type        string     `json:"type"`
	Text        *string    `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
}

func (*responsesWire) path(string) string { return "/responses" }

func (*responsesWire) headers(http.Header) string { return config.BearerHeader }

func (w *responsesWire) adapt(refusal *serverError) {
	switch {
	case refusal.mentions("reasoning.summary", "reasoning summaries"):
		w.noSummary.Store(true)
	case refusal.param == "include":
		w.noInclude.Store(true)
	case refusal.mentions("invalid_encrypted_content", "of type 'reasoning'"):
		w.dropReasoning.Store(true)
	}
}

func (w *responsesWire) encode(request Request) ([]byte, error) {
	body := responsesRequest{Model: w.model, Stream: true, sampling: w.sampling, Instructions: request.System, Input: []any{}}
	if w.outputCap > 0 {
		body.MaxTokens = max(w.outputCap, minResponsesCap)
	}
	if !w.noInclude.Load() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	body.Reasoning.Effort = w.effort
	if w.reasons && w.effort != "none" && !w.noSummary.Load() {
		body.Reasoning.Summary = "auto"
	}
	for _, spec := range request.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", Name: spec.Name, Description: spec.Description, Parameters: schemaOf(spec)})
	}
	for _, message := range request.Messages {
		switch message.Role {
		case RoleUser:
			body.Input = append(body.Input, responsesItem{Type: "message", Role: RoleUser, Content: responsesParts(message)})
		case RoleTool:
			result := responsesItem{Type: "function_call_output", CallID: portable(message.CallID), Output: message.Content}
			if len(message.Images) > 0 {
				result.Output = responsesParts(message)
			}
			body.Input = append(body.Input, result)
		case RoleAssistant:
			body.Input = w.appendReply(body.Input, message)
		}
	}
	return w.marshal(body)
}

func (w *responsesWire) appendReply(input []any, message Message) []any {
	var parts []part
	if !w.dropReasoning.Load() {
		parts = nativeOf[[]part](message, config.WireResponses, w.model)
	}
	for _, p := range arrange(message, parts) {
		switch {
		case p.Reasoning != nil:
			input = append(input, p.Reasoning)
		case p.IsCall:
			input = append(input, responsesItem{
				Type: "function_call", ID: p.ItemID, CallID: portable(p.call.ID), Name: portableName(p.call.Name), Arguments: string(p.call.Input),
			})
		default:
			input = append(input, responsesItem{
				Type: "message", ID: p.ItemID, Role: RoleAssistant, Status: "completed", Phase: p.Phase,
				Content: []responsesPart{{Type: "output_text", Text: &p.text, Annotations: []struct{}{}}},
			})
		}
	}
	return input
}

func responsesParts(message Message) []responsesPart {
	parts := []responsesPart{{Type: "input_text", Text: &message.Content}}
	for _, image := range message.Images {
		parts = append(parts, responsesPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return parts
}
