package host

import (
	"context"
	"fmt"
	"net"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/testing/modeltest"
	"github.com/codepapr/codepapr/protocol"
)

// bench is a host in the test's process, with both ends of one connection.
type bench struct {
	*testing.T
	*connection
	client *rpc.Peer
	model  *modeltest.Server
}

func newBench(t *testing.T, replies string) *bench {
	b := &bench{T: t, model: modeltest.New()}
	t.Cleanup(b.model.Close)
	b.check(b.model.Load(strings.NewReader(replies)))
	env := []string{"HOME=" + t.TempDir(), "CODEPAPR_SANDBOX=off", "CODEPAPR_MODEL=m", "CODEPAPR_BASE_URL=" + b.model.URL()}
	h, err := newHost(Config{Dir: t.TempDir(), Env: env, Private: true})
	b.check(err)
	t.Cleanup(h.leave)
	near, far := net.Pipe()
	h.accept(far)
	b.client = rpc.NewPeer(rpc.Lines(near, protocol.MaxMessageBytes))
	go func() { _ = b.client.Serve(func(*rpc.Request) {}) }()
	hello := protocol.InitializeParams{Protocol: protocol.Version, Caller: &protocol.Caller{Dir: h.workspace.Root, Env: env}}
	b.check(b.client.Call(t.Context(), protocol.MethodInitialize, hello, nil))
	h.update(func() {
		for c := range h.clients {
			b.connection = c
		}
	})
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) logged() string {
	log, err := os.ReadFile(filepath.Join(b.host.workspace.StateDir(), locate.LogName))
	b.check(err)
	return string(log)
}

// turn takes a turn in the session "s", which spoil may tamper with, and returns its closing record.
func (b *bench) turn(spoil func(context.Context, *run) context.Context) gjson.Result {
	params := protocol.TurnParams{Text: "go"}
	params.SessionID = "s"
	r, err := b.prepare(protocol.KindTurn, params.RunParams, 0, turn.Needs{Worker: true})
	b.check(err)
	input, err := turn.NewInput(r.row.ID, params)
	b.check(err)
	r.work = spoiled{&chat{run: r, input: input}, spoil}
	b.feed.sending.Lock()
	err = b.launch(r, params.RunParams, "")
	b.feed.sending.Unlock()
	b.check(err)
	<-r.done
	return gjson.ParseBytes(r.closing.JSON)
}

type spoiled struct {
	*chat
	spoil func(context.Context, *run) context.Context
}

func (s spoiled) do(ctx context.Context) (*turn.Ending, error) {
	if s.spoil != nil {
		ctx = s.spoil(ctx, s.run)
	}
	return s.chat.do(ctx)
}

// buggyAsker panics inside any tool that asks for permission.
type buggyAsker struct{ turn.Asker }

func (buggyAsker) Ask(context.Context, *bus.Stream, string, protocol.Ask) protocol.InteractionResolved {
	panic("oops")
}

func TestAPanicFailsItsTurnOnly(t *testing.T) {
	outside := fmt.Sprintf(`{"name":"read","input":{"path":%q}}`, filepath.Join(t.TempDir(), "notes"))
	inTool := func(ctx context.Context, r *run) context.Context {
		r.loop.End()
		if err := r.loop.Begin(ctx, buggyAsker{}); err != nil {
			t.Error(err)
		}
		return ctx
	}
	inWire := func(ctx context.Context, _ *run) context.Context {
		return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { panic("oops") }})
	}
	for _, c := range []struct {
		name, calls, frame string
		spoil              func(context.Context, *run) context.Context
		results            int
	}{
		{"tool", outside, "buggyAsker", inTool, 1},
		{"parallel tools", outside + `,{"name":"list"},` + outside, "buggyAsker", inTool, 3},
		{"wire", "", "loop/model", inWire, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			replies := `{"text":"Fine."}`
			if c.calls != "" {
				replies = `{"calls":[` + c.calls + "]}\n" + replies
			}
			b := newBench(t, replies)
			closing := b.turn(c.spoil)
			if message := closing.Get("message").Str; closing.Get("status").Str != protocol.StatusFailed ||
				closing.Get("exitCode").Int() != protocol.ExitHost || !strings.Contains(message, locate.LogName+": oops") || strings.Contains(message, "\n") {
				t.Errorf("the turn closed with %s", closing)
			}
			if log := b.logged(); !strings.Contains(log, "oops") || !strings.Contains(log, c.frame) {
				t.Errorf("the log: %s", log)
			}
			if closing = b.turn(nil); closing.Get("text").Str != "Fine." {
				t.Fatalf("the next turn closed with %s", closing)
			}
			requests := b.model.Requests()
			if sent := requests[len(requests)-1].Body; gjson.GetBytes(sent, `messages.#(role=="tool")#|#`).Int() != int64(c.results) {
				t.Errorf("the next turn sent %s", sent)
			}
		})
	}
}

func TestAPanicFailsItsRequestOnlyAndTheLogStaysBounded(t *testing.T) {
	b := newBench(t, `{"text":"Fine.","repeat":2}`)
	b.turn(nil)
	s, err := b.host.currentState()
	b.check(err)
	runtime, session := s.runtime, protocol.SessionParams{SessionID: "s"}
	s.runtime = nil
	// These panic at once, before their wait, and during it. Their entries fill the log twice over.
	for written := 0; written < 2*maxLogBytes; {
		for _, method := range []string{protocol.MethodSurfaceShow, protocol.MethodCompact, protocol.MethodHostDoctor} {
			if err := b.client.Call(t.Context(), method, session, nil); err == nil || !strings.Contains(err.Error(), "has a bug") {
				t.Fatalf("%s: %v", method, err)
			}
			log := b.logged()
			entry := log[strings.LastIndex(log[:len(log)-1], "\n")+1:]
			if written += len(entry); len(log) > maxLogBytes || !strings.Contains(entry, method) {
				t.Fatalf("after %s the log has %d bytes, and ends in %s", method, len(log), entry)
			}
		}
	}
	_ = b.host.contain("a test", func() error { panic(strings.Repeat("long ", maxLogBytes)) })
	if size := len(b.logged()); size > maxLogBytes {
		t.Errorf("the log has %d bytes", size)
	}
	s.runtime = runtime
	if closing := b.turn(nil); closing.Get("text").Str != "Fine." {
		t.Errorf("the next turn closed with %s", closing)
	}
}
