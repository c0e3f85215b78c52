package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/secret"
)

func TestAMaskedReplyKeepsItsSignedReasoning(t *testing.T) {
	const value, thinking = "hush-0123456789", `{"type":"thinking","thinking":"hush-0123456789","signature":"c2ln"}`
	call := Call{ID: "1", Name: "write", Input: json.RawMessage(`{"content":"` + value + `"}`)}
	sent := assemble([]part{{Reasoning: json.RawMessage(thinking)}, {text: "It is hush-01"}, {text: "23456789."}, {IsCall: true, call: call}}, "wire", "m")

	masked := sent.Masked(secret.New(value))
	parts := arrange(masked, nativeOf[[]part](masked, "wire", "m"))
	if len(parts) != 3 || string(parts[0].Reasoning) != thinking || parts[1].text != "It is [masked]." || string(parts[2].call.Input) != `{"content":"[masked]"}` {
		t.Errorf("it is replayed as %+v", parts)
	}
	if !strings.Contains(string(sent.Calls[0].Input), value) {
		t.Errorf("the call to run became %s", sent.Calls[0].Input)
	}
}

func TestUnsignedReasoningIsMasked(t *testing.T) {
	sent := Message{Native: newNative("wire", "m", map[string]string{"reasoning": "It is hush-0123456789."})}
	if got := sent.Masked(secret.New("hush-0123456789")).Native.Data; string(got) != `{"reasoning":"It is [masked]."}` {
		t.Errorf("got %s", got)
	}
}
