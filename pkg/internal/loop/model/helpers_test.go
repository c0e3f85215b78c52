package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/testing/modeltest"
)

const (
	repliesDir = "../../../../testdata/model-replies"
	testKey    = "sk-test-0123456789"
)

// watcher keeps what an observer was told, and voids it as a client would.
type watcher struct {
	text, reasoning strings.Builder
	waits           []time.Duration
	onRetry         func()
}

func (w *watcher) Text(piece string)      { w.text.WriteString(piece) }
func (w *watcher) Reasoning(piece string) { w.reasoning.WriteString(piece) }
func (w *watcher) Retry(_ int, _ string, wait time.Duration) {
	w.text.Reset()
	w.reasoning.Reset()
	w.waits = append(w.waits, wait)
	if w.onRetry != nil {
		w.onRetry()
	}
}

func endpointAt(url string, retries int) config.Endpoint {
	return config.Endpoint{
		Name: "m", BaseURL: url, Wire: config.WireChat, Key: testKey, KeyOrigin: "CODEPAPR_API_KEY",
		Retries: retries, MaxOutputTokens: 100, SilenceTimeout: time.Minute, KeepAliveTimeout: time.Minute,
	}
}

func open(t testing.TB, endpoint config.Endpoint) Model {
	t.Helper()
	client := new(Client)
	t.Cleanup(client.Close)
	return openWith(t, client, endpoint)
}

func openWith(t testing.TB, client *Client, endpoint config.Endpoint) Model {
	t.Helper()
	m, err := client.Open(endpoint)
	must(t, err)
	return m
}

func serve(t testing.TB, lines ...string) *modeltest.Server {
	t.Helper()
	server := modeltest.New()
	t.Cleanup(server.Close)
	must(t, server.Load(strings.NewReader(strings.Join(lines, "\n"))))
	return server
}

func serveFunc(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A server notices a hang-up only once it has read the request.
		_, _ = io.Copy(io.Discard, r.Body)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func stored(name string) string {
	return fmt.Sprintf(`{"raw":%q}`, filepath.Join(repliesDir, name+".http"))
}

func chunk(delta string) string { return `data: {"choices":[{"delta":` + delta + "}]}\n\n" }

const finish = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"

func answerOK(w http.ResponseWriter, _ *http.Request) { send(w, chunk(`{"content":"ok"}`)+finish) }

func send(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func ask(history ...Message) Request {
	return Request{Agent: "worker", System: "be brief", Messages: append([]Message{{Role: RoleUser, Content: "hi"}}, history...)}
}

func complete(t testing.TB, m Model, request Request) Reply {
	t.Helper()
	reply, err := m.Complete(t.Context(), request, &watcher{})
	must(t, err)
	return reply
}

func failure(t testing.TB, m Model, kind ErrorKind) *Error {
	t.Helper()
	_, err := m.Complete(t.Context(), ask(), &watcher{})
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v, want the kind %s", err, kind)
	}
	return failure
}

// describe puts a reply's text and calls on one line; ! marks a flawed call.
func describe(reply Reply) string {
	text := reply.Message.Content
	for _, call := range reply.Message.Calls {
		text += fmt.Sprintf("[%s %s %s]", call.ID, call.Name, call.Input)
		if call.Flaw != "" {
			text += "!"
		}
	}
	return text
}

func writeFile(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // A string always encodes.
	return string(data)
}
