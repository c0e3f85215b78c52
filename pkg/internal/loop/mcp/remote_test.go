package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/goleak"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// repeater has one tool, which answers with n letters, or for no n waits until it is cancelled.
func repeater() *server.MCPServer {
	s := server.NewMCPServer("repeater", "1")
	s.AddTool(mcp.NewTool("repeat"), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		n := request.GetInt("n", 0)
		if n == 0 {
			<-ctx.Done()
		}
		return mcp.NewToolResultText(strings.Repeat("x", n)), nil
	})
	return s
}

func open(t *testing.T, handler http.Handler, settings config.MCPServer) (*Server, error) {
	web, pool, client := httptest.NewServer(handler), new(Pool), new(http.Transport)
	t.Cleanup(func() {
		pool.Close()
		client.CloseIdleConnections()
		web.Close()
	})
	settings.Name, settings.URL, settings.Timeout = "s", web.URL+settings.URL, time.Minute
	settings.StartupTimeout = cmp.Or(settings.StartupTimeout, time.Minute)
	return pool.Open(t.Context(), Launch{Server: settings, HTTP: client})
}

func repeat(ctx context.Context, s *Server, input string) (agent.Result, error) {
	return s.Tools(func(context.Context, string) error { return nil })[0].Run(ctx, json.RawMessage(input))
}

func expectRepeats(t *testing.T, s *Server, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if result, err := repeat(t.Context(), s, `{"n":3}`); result.Text != "xxx" || !result.Untrusted {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func TestServerWithoutInitialize(t *testing.T) {
	inner := server.NewStreamableHTTPServer(repeater())
	s, err := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !mcp.IsModernProtocol(r.Header.Get("Mcp-Protocol-Version")) {
			http.Error(w, "too old", http.StatusBadRequest)
			return
		}
		inner.ServeHTTP(w, r)
	}), config.MCPServer{Transport: config.MCPHTTP})
	expectRepeats(t, s, err)
}

func TestALateServerWithoutInitializeIsNotTakenForAnOldOne(t *testing.T) {
	_, err := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(bodyOf(r), "server/discover") {
			<-r.Context().Done()
		}
		http.Error(w, "too old", http.StatusBadRequest)
	}), config.MCPServer{Transport: config.MCPHTTP, StartupTimeout: 500 * time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "startup_timeout") || strings.Contains(err.Error(), `"sse"`) {
		t.Fatalf("got %v", err)
	}
}

func TestRemoteFrameOverTheLimit(t *testing.T) {
	for transport, handler := range map[string]http.Handler{
		config.MCPHTTP: server.NewStreamableHTTPServer(repeater()), config.MCPSSE: server.NewSSEServer(repeater()),
	} {
		t.Run(transport, func(t *testing.T) {
			s, err := open(t, handler, config.MCPServer{Transport: transport, URL: "/sse"})
			expectRepeats(t, s, err)
			if result, err := repeat(t.Context(), s, `{"n":17000000}`); !result.Failed || !strings.Contains(result.Text, "limit of 16 MiB") {
				t.Fatalf("got %.200q, %v", result.Text, err)
			}
			expectRepeats(t, s, nil)
		})
	}
}

func TestRemoteCallIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	inner, told := server.NewStreamableHTTPServer(repeater()), make(chan struct{})
	s, err := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body := bodyOf(r); strings.Contains(body, `"n":0`) {
			cancel()
		} else if strings.Contains(body, "notifications/cancelled") {
			close(told)
		}
		inner.ServeHTTP(w, r)
	}), config.MCPServer{Transport: config.MCPHTTP})
	expectRepeats(t, s, err)
	if _, err := repeat(ctx, s, `{"n":0}`); err == nil {
		t.Error("a cancelled call gave a result")
	}
	select {
	case <-told:
	case <-time.After(time.Minute):
		t.Error("the server was not told")
	}
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	inner, routes := server.NewStreamableHTTPServer(repeater()), http.NewServeMux()
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	routes.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	})
	at := func(path, token string) config.MCPServer {
		return config.MCPServer{Transport: config.MCPHTTP, URL: path, Headers: map[string]string{"Authorization": "Bearer " + token}}
	}
	s, err := open(t, routes, at("/moved", "right"))
	expectRepeats(t, s, err)
	if _, err := open(t, routes, at("/mcp", "wrong")); err == nil || !strings.Contains(err.Error(), "refused access") {
		t.Errorf("with a wrong token: %v", err)
	}
	_, err = open(t, routes, at("/away?key=hush", "right"))
	if err == nil || !strings.Contains(err.Error(), "redirects to "+other.URL) || strings.Contains(err.Error(), "hush") || strays.Load() > 0 {
		t.Errorf("after %d requests to the other server: %v", strays.Load(), err)
	}
}
