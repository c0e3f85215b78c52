package modeltest

import (
	"fmt"
	"io"
	"strings"
)

// An Endless is one way in which a model never stops: an opening event, and then another again and again.
type Endless struct {
	Wire, Kind string
	// In repeated, PIECE stands for a piece of text.
	opening, repeated string
}

// EndlessReplies has every kind for every wire.
var EndlessReplies = []Endless{
	{"chat", "text", `{}`, `{"choices":[{"delta":{"content":"PIECE"}}]}`},
	{"chat", "reasoning", `{}`, `{"choices":[{"delta":{"reasoning_content":"PIECE"}}]}`},
	{"chat", "details", `{}`, `{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"PIECE"}]}}]}`},
	{"chat", "arguments", `{}`, `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"PIECE"}}]}}]}`},
	{"chat", "calls", `{}`, `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"list","arguments":"{}"}}]}}]}`},
	{"responses", "text", `{}`, `{"type":"response.output_text.delta","delta":"PIECE"}`},
	{"responses", "reasoning", `{}`, `{"type":"response.reasoning_text.delta","delta":"PIECE"}`},
	{"responses", "arguments", `{}`, `{"type":"response.function_call_arguments.delta","delta":"PIECE"}`},
	{"responses", "calls", `{}`, `{"type":"response.output_item.done","item":{"type":"function_call","name":"list","arguments":"{}"}}`},
	{"anthropic", "text", blockStart("text"), `{"type":"content_block_delta","index":0,"delta":{"text":"PIECE"}}`},
	{"anthropic", "reasoning", blockStart("thinking"), `{"type":"content_block_delta","index":0,"delta":{"thinking":"PIECE"}}`},
	{"anthropic", "arguments", blockStart("tool_use"), `{"type":"content_block_delta","index":0,"delta":{"partial_json":"PIECE"}}`},
	{"anthropic", "calls", `{}`, blockStart("tool_use")},
}

func blockStart(kind string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":0,"content_block":{"type":%q}}`, kind)
}

// Send writes the reply, in pieces of this many bytes, until w fails.
func (e Endless) Send(w io.Writer, pieceBytes int) {
	event := []byte("data: " + strings.Replace(e.repeated, "PIECE", strings.Repeat("x", pieceBytes), 1) + "\n\n")
	for _, err := fmt.Fprintf(w, "data: %s\n\n", e.opening); err == nil; {
		_, err = w.Write(event)
	}
}
