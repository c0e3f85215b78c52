package model

import (
	"context"
	"slices"
	"testing"
	"time"
)

// piecemeal streams a void attempt, and then its text in pieces of size bytes.
type piecemeal struct {
	text string
	size int
}

func (p piecemeal) Complete(_ context.Context, _ Request, observer Observer) (Reply, error) {
	observer.Text("<think>void</th")
	observer.Retry(1, "cut", 0)
	for piece := range slices.Chunk([]byte(p.text), p.size) {
		observer.Text(string(piece))
	}
	return Reply{Message: Message{Content: p.text}}, nil
}

type twoStreams struct{ text, reasoning string }

func (s *twoStreams) Text(piece string)                { s.text += piece }
func (s *twoStreams) Reasoning(piece string)           { s.reasoning += piece }
func (s *twoStreams) Retry(int, string, time.Duration) { *s = twoStreams{} }

func TestALeadingThinkBlockIsReasoningHoweverItIsSplit(t *testing.T) {
	for text, want := range map[string]twoStreams{
		"<think>a < b</think>\n\nYes. ":         {"Yes. ", "a < b"},
		"\n <think></think>é</think>":           {"é</think>", ""},
		"[THINK]a[0][/THINK]{}":                 {"{}", "a[0]"},
		"<thinking>a</think></thinking> b":      {"b", "a</think>"},
		"<think>never closed </thi":             {"", "never closed </thi"},
		"Use <think>a</think> tags.":            {"Use <think>a</think> tags.", ""},
		"  <thin":                               {"  <thin", ""},
		"<thinker>\n":                           {"<thinker>\n", ""},
		"It ends so:\n```\n</think>\n```":       {"It ends so:\n```\n</think>\n```", ""},
		"Like this:\n<think>\na\n</think>\nYes": {"Like this:\n<think>\na\n</think>\nYes", ""},
	} {
		for size := 1; size <= len(text); size++ {
			var got twoStreams
			reply, _ := SeparateThinking(piecemeal{text, size}).Complete(t.Context(), Request{}, &got)
			if got != want || reply.Message.Content != want.text {
				t.Fatalf("%q in pieces of %d: streamed %q, and the text is %q", text, size, got, reply.Message.Content)
			}
		}
	}
}

func TestAThinkBlockThatThePromptOpenedIsNotInTheAnswer(t *testing.T) {
	if got := afterThinking("Let me see.\n</think>\n\nYes.\n"); got != "Yes.\n" {
		t.Errorf("got %q", got)
	}
}
