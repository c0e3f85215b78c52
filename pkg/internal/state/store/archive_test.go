package store

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func messages(t *testing.T, s *Store, sessionID string, after int64) (all []Message) {
	t.Helper()
	must(t, s.EachMessage(sessionID, after, func(m Message) bool {
		all = append(all, m)
		return true
	}))
	return all
}

func TestResultsFoldIntoTheirCall(t *testing.T) {
	s := open(t, newPath(t))
	prompt := Message{TurnID: "t", Role: RoleUser, Content: "go", Preamble: "today"}
	reply := Message{TurnID: "t", Role: RoleAssistant, Native: json.RawMessage(`{"z":"<\u00e9>","a":1.0}`), Invocations: []Invocation{
		{ID: "1", Tool: "bash", Input: json.RawMessage(`{"z":"a && b > c","a":1e3}`)},
		{ID: "2", Tool: "read", Input: json.RawMessage(`{}`)},
	}}
	must(t, s.AppendMessage("s", &prompt))
	must(t, s.AppendMessage("other", &Message{Role: RoleUser}))
	must(t, s.AppendMessage("s", &reply))
	reply.Invocations[0].Result = &Result{OK: true, Output: "done\x00\n"}
	must(t, s.FoldResults(&reply))

	got := messages(t, s, "s", 0)
	if len(got) != 2 {
		t.Fatalf("got %+v", got)
	}
	prompt.Created, reply.Created = got[0].Created, got[1].Created
	if want := []Message{prompt, reply}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
	ended, open := got[1].Invocations[0].Outcome(), got[1].Invocations[1].Outcome()
	if !ended.OK || open.OK || !strings.HasPrefix(open.Output, "interrupted") {
		t.Errorf("outcomes: %+v, %+v", ended, open)
	}
	if later := messages(t, s, "s", prompt.ID); len(later) != 1 || later[0].ID != reply.ID {
		t.Errorf("after the prompt: %+v", later)
	}
	if err := s.AppendMessage("s", &Message{Role: "tool"}); err == nil {
		t.Error("a result got a row of its own")
	}
}

func TestTextStaysText(t *testing.T) {
	s := open(t, newPath(t))
	for _, text := range []string{
		"'); DROP TABLE messages; --", "%", "_", "?1", "a", "A", "a\x00b", "a\x00c", "\xff\xfe", "007", "7", "null",
		"\uFEFFé\r\n\x1b[2J", strings.Repeat("long ", 20_000),
	} {
		must(t, s.StartRun(&Run{ID: "r", RootID: "r", SessionID: text}, text))
		must(t, s.AppendMessage(text, &Message{Role: RoleUser, Content: text, Preamble: text}))
		must(t, s.Surfaces.Add(text, &Surface{Bootstrap: text}))
		if got := messages(t, s, text, 0); len(got) != 1 || got[0].Content != text || got[0].Preamble != text {
			t.Errorf("%.30q: the archive has %d messages, or other text", text, len(got))
		}
		if got, err := s.Session(text); err != nil || got == nil || got.SessionID != text || got.Title != text {
			t.Errorf("%.30q: the session differs: %v", text, err)
		}
		if got, err := s.Surfaces.Current(text); err != nil || got == nil || *got != (Surface{Bootstrap: text}) {
			t.Errorf("%.30q: the surface differs: %v", text, err)
		}
	}
}

func TestSurfaceIsTheLastCompletedGeneration(t *testing.T) {
	s := open(t, newPath(t))
	if got, err := s.Surfaces.Current("s"); got != nil || err != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, bootstrap := range []string{"zero", "one", "two"} {
		must(t, s.Surfaces.Add("s", &Surface{Bootstrap: bootstrap}))
	}
	must(t, s.db.script("UPDATE context_surfaces SET status = 'failed' WHERE generation = 2"))
	if got, err := s.Surfaces.Current("s"); err != nil || *got != (Surface{Generation: 1, Bootstrap: "one"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
