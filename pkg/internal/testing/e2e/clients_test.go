//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/codepapr/codepapr/pkg/client"
	"github.com/codepapr/codepapr/protocol"
)

const (
	asksQuestion = `{"calls":[{"name":"question","input":{"question":"Which?"}}]}`
	saysDone     = `{"text":"Done."}`
)

// pick returns a field of each event of a type.
func pick(events []protocol.Event, eventType, path string) string {
	var values []string
	for _, event := range events {
		if event.Type == eventType {
			values = append(values, gjson.GetBytes(event.JSON, path).String())
		}
	}
	return strings.Join(values, "|")
}

func (r *rig) expect(what, got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("%s: got %.300q, want %.300q", what, got, want)
	}
}

func (r *rig) receive(what string, signal <-chan struct{}) {
	r.Helper()
	select {
	case <-signal:
	case <-r.context().Done():
		r.Fatalf("gave up waiting until %s", what)
	}
}

// ponderer is asked, and never answers.
func ponderer() (handlers client.Handlers, asked, released chan struct{}) {
	asked, released = make(chan struct{}), make(chan struct{})
	handlers.Question = func(ctx context.Context, _ protocol.Interaction) (string, error) {
		close(asked)
		<-ctx.Done()
		close(released)
		return "too late", nil
	}
	return handlers, asked, released
}

func answering(answer string, err error) client.Handlers {
	return client.Handlers{Question: func(context.Context, protocol.Interaction) (string, error) { return answer, err }}
}

func TestFirstAnswerWinsAndTheOthersAreTold(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(asksQuestion, saysDone)
	handlers, asked, released := ponderer()
	slow := r.connect(client.Options{Handlers: handlers})
	deaf := r.dial(`"capabilities":{"permission":true}`)
	deaf.call(protocol.MethodSubscribe, `{}`)
	runID := r.startTurn(slow, "s")
	r.receive("the first client is asked", asked)

	_, err := r.connect(client.Options{Handlers: answering("blue", nil)}).Subscribe(r.context(), protocol.SubscribeParams{})
	r.check(err)
	r.receive("the first client is told", released)
	r.expect("answer", pick(r.eventsOf(slow, runID), protocol.EventInteractionResolved, "answer"), "blue")
	if deaf.call(protocol.MethodSessionWait, `{"sessionId":"s"}`); deaf.passed[protocol.MethodClientQuestion] {
		t.Error("a client was asked what it did not declare")
	}
}

func TestRequestSurvivesAReconnect(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(asksQuestion, saysDone)
	handlers, asked, _ := ponderer()
	first := r.connect(client.Options{Handlers: handlers, LeaseGrace: time.Hour})
	r.startTurn(first, "s")
	r.receive("the client is asked", asked)
	first.Close()
	r.until("the host has seen it go", func() bool { return r.run("host", "status", "--get", "clients") == "0" })

	second := r.connect(client.Options{Handlers: answering("blue", nil), LeaseID: first.Host().LeaseID})
	if !second.Host().Resumed {
		t.Error("the lease was not resumed")
	}
	r.expect("denied", r.run("session", "wait", "s", "--get", "denied"), "[]")
	r.expect("answer", r.run("events", "--type", "tool-end", "--get", "output"), "blue")
}

func TestRequestIsDeniedOnceNobodyCanAnswer(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*rig){
		"the lease ends": func(r *rig) {
			handlers, asked, _ := ponderer()
			c := r.connect(client.Options{Handlers: handlers, LeaseGrace: time.Millisecond})
			r.startTurn(c, "s")
			r.receive("the client is asked", asked)
			c.Close()
		},
		"the client fails": func(r *rig) {
			r.startTurn(r.connect(client.Options{Handlers: answering("", errors.New("no screen"))}), "s")
		},
		"its input has ended": func(r *rig) {
			w := r.dial(`"capabilities":{"question":true}`, `"leaseGrace":"0s"`)
			reply := w.start(protocol.MethodChat, `{"sessionId":"s","text":"go"}`)
			r.check(w.in.Close())
			reply()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.replies(asksQuestion, saysDone)
			leave(r)
			r.expect("denied", r.run("session", "wait", "s", "--get", "denied.#.tool"), `["question"]`)
		})
	}
}

func TestClientServesItsOwnTools(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(`{"calls":[{"name":"ticket","input":{"id":7}},{"name":"ticket","input":{"id":0}},{"name":"ticket","input":{"id":"x"}}]}`, saysDone, saysDone)
	c := r.connect(client.Options{Handlers: client.Handlers{Tools: []client.Tool{{
		AppTool: protocol.AppTool{Name: "ticket", Schema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`)},
		Run: func(_ context.Context, call protocol.AppToolCall) (string, error) {
			if id := gjson.GetBytes(call.Input, "id").Int(); id != 0 {
				return fmt.Sprint("ticket ", id), nil
			}
			return "", errors.New("no such ticket")
		},
	}}}})
	events := r.eventsOf(c, r.startTurn(c, "s"))
	r.expect("ok", pick(events, protocol.EventToolEnd, "ok"), "true|false|false")
	if outputs := pick(events, protocol.EventToolEnd, "output"); !strings.HasPrefix(outputs, "ticket 7|the client failed: no such ticket|") ||
		!strings.Contains(outputs, "do not fit") {
		t.Errorf("outputs: %s", outputs)
	}

	r.run("chat", "go")
	for i, offered := range map[int]bool{0: true, 2: false} {
		if gjson.GetBytes(r.server.Requests()[i].Body, `tools.#(function.name=="ticket")`).Exists() != offered {
			t.Errorf("request %d: the tool's presence is not %v", i, offered)
		}
	}
}

// A model's call IDs differ only within one conversation.
func TestCallsOfTwoSubagentsAreToldApart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const task = `{"name":"task","input":{"agent":"explore","prompt":"look"}}`
	r.replies(`{"calls":[`+task+`,`+task+`]}`, `{"role":"explore","calls":[{"id":"same","name":"ticket","input":{}}],"repeat":2}`,
		`{"role":"explore","text":"Seen.","repeat":2}`, saysDone)
	type open struct {
		id     string
		ctx    context.Context
		answer chan struct{}
	}
	calls := make(chan open, 2)
	c := r.connect(client.Options{Handlers: client.Handlers{Tools: []client.Tool{{
		AppTool: protocol.AppTool{Name: "ticket", ReadOnly: true},
		Run: func(ctx context.Context, call protocol.AppToolCall) (string, error) {
			answer := make(chan struct{})
			calls <- open{call.CallID, ctx, answer}
			<-answer
			return "found", nil
		},
	}}}})
	runID := r.startTurn(c, "s")
	r.until("both have called", func() bool { return len(calls) == 2 })
	first, second := <-calls, <-calls
	if first.id == second.id {
		t.Errorf("both calls are %s", first.id)
	}
	close(first.answer)
	for ended := false; !ended; {
		event, err := c.Next(r.context())
		r.check(err)
		ended = event.Type == protocol.EventToolEnd
	}
	if second.ctx.Err() != nil {
		t.Fatal("the end of one call has cancelled the other")
	}
	close(second.answer)
	r.expect("status", pick(r.eventsOf(c, runID), protocol.EventTurnFinished, "status"), protocol.StatusCompleted)
}

func TestClientCanSubscribeAgainAfterItsStreamFailed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(saysDone)
	c := r.connect(client.Options{})
	_, err := c.Subscribe(r.context(), protocol.SubscribeParams{})
	r.check(err)
	r.check(os.RemoveAll(c.StateDir()))
	runID := r.startTurn(c, "s")
	r.run("session", "wait", "s")
	if event, err := c.Next(r.context()); err == nil || !strings.Contains(err.Error(), "deleted or replaced") {
		t.Fatalf("got %s and %v before the news of the gap", event.JSON, err)
	}
	r.expect("text", pick(r.eventsOf(c, runID), protocol.EventTurnFinished, "text"), "Done.")
}

func TestBadMessagesDisturbNobodyElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(`{"hold":"` + r.dir + `/go","text":"Done."}`)
	bystander := r.connect(client.Options{})
	runID := r.startTurn(bystander, "s")
	w := r.dial()
	for _, c := range []struct {
		line string
		code int64
	}{
		{`{"jsonrpc":`, protocol.CodeParse},
		{"\xff\x00", protocol.CodeParse},
		{`[]`, protocol.CodeInvalidRequest},
		{`{"id":90,"method":"host/status"}`, protocol.CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":91,"method":"agent/dance"}`, protocol.CodeMethodNotFound},
		{`{"jsonrpc":"2.0","id":92,"method":"agent/chat","params":[1]}`, protocol.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":93,"method":"workspace/read","params":{"path":"f","startLine":-1}}`, protocol.CodeInvalidParams},
		{`{"jsonrpc":"2.0","id":94,"method":"agent/chat","params":{"text":"` + strings.Repeat("x", protocol.MaxMessageBytes) + `"}}`, protocol.CodeInvalidRequest},
	} {
		w.send(c.line)
		if got := w.claim(func(gjson.Result) bool { return true }); got.Get("error.code").Int() != c.code {
			t.Errorf("%.80q got %s, want %d", c.line, got.Raw, c.code)
		}
	}
	w.call(protocol.MethodHostStatus, `{}`)
	r.write("go", "")
	r.expect("the other client's turn", pick(r.eventsOf(bystander, runID), protocol.EventTurnFinished, "status"), protocol.StatusCompleted)
}

// The answers are far more than the socket, the bridge and the bus's ring hold.
func TestClientThatStopsReadingHoldsNobodyUpAndMissesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const turns = 8
	r.replies(fmt.Sprintf(`{"text":%q,"repeat":%d}`, strings.Repeat("long ", 200_000), turns))
	stuck := r.dial()
	stuck.call(protocol.MethodSubscribe, `{}`)
	var last string
	for range turns {
		last = r.run("chat", "go", "--get", "sequence")
	}
	for next := int64(1); next <= gjson.Parse(last).Int(); next++ {
		if got := stuck.await(protocol.MethodStream).Get("params.sequence").Int(); got != next {
			t.Fatalf("got event %d, want %d", got, next)
		}
	}
}
