package model

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/config"
)

func TestEndings(t *testing.T) {
	outcome := func(wire, event string) string {
		reply, _, err := decode(wires()[wire], "data: "+event+"\n\n")
		if err != nil {
			return "failed"
		}
		return strings.TrimSpace(string(reply.Stop) + " " + reply.UnknownEnding)
	}
	for reason, want := range map[string]string{
		"STOP": "done", "tool_use": "done", "MAX_TOKENS": "length", "model_length": "length",
		"content_filter: RECITATION": "refused", "guardrail_intervened": "refused", "SAFETY": "refused",
		"aborted": "failed", "abort": "failed", "network_error": "failed", "function_call_filter: MALFORMED_FUNCTION_CALL": "failed",
		"tired": "done tired",
	} {
		equal(t, outcome(config.WireChat, fmt.Sprintf(`{"choices":[{"finish_reason":%q}]}`, reason)), want)
		equal(t, outcome(config.WireAnthropic, fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q}}`, reason)), want)
		if want == "failed" || want == "refused" {
			equal(t, outcome(config.WireChat, fmt.Sprintf(`{"choices":[{"native_finish_reason":%q,"finish_reason":"stop"}]}`, reason)), want)
			equal(t, outcome(config.WireResponses, fmt.Sprintf(`{"object":"response","status":"incomplete","incomplete_details":{"reason":%q}}`, reason)), want)
		}
	}
}

func TestContentInParts(t *testing.T) {
	var seen watcher
	decoder := wires()[config.WireChat].newDecoder(&seen)
	for _, content := range []string{
		`[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]`, `[{"type":"text","text":"Do "},"not "]`, `"merge "`, `{"text":"this."}`,
	} {
		_, err := decoder.feed(`{"choices":[{"delta":{"content":` + content + `}}]}`)
		must(t, err)
	}
	reply, _ := decoder.reply()
	equal(t, reply.Message.Content, "Do not merge this.")
	equal(t, seen.text.String(), "Do not merge this.")
	equal(t, seen.reasoning.String(), "Hm.")
}

func TestInvalidToolNamesAreMadeValidOnReplay(t *testing.T) {
	for name, want := range map[string]string{
		"read": "read", "files.open": "invalid_files_open", "lire é": "invalid_lire__", strings.Repeat("a", 65): "invalid_" + strings.Repeat("a", 56),
	} {
		for _, w := range wires() {
			body, err := w.encode(ask(Message{Role: RoleAssistant, Calls: []Call{{ID: "c1", Name: name, Input: json.RawMessage("{}")}}}))
			must(t, err)
			contains(t, string(body), `"name":"`+want+`"`)
		}
	}
}
