package host

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/pkg/internal/testing/modeltest"
	"github.com/codepapr/codepapr/protocol"
)

func TestAPanicFailsItsRequestOnly(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	model := modeltest.New()
	defer model.Close()
	check(model.Load(strings.NewReader(`{"text":"Fine.","repeat":2}`)))
	env := []string{"HOME=" + t.TempDir(), "CODEPAPR_SANDBOX=off", "CODEPAPR_MODEL=m", "CODEPAPR_BASE_URL=" + model.URL()}
	h, err := newHost(Config{Dir: t.TempDir(), Env: env, Private: true})
	check(err)
	defer h.leave()
	near, far := net.Pipe()
	h.accept(far)
	client := rpc.NewPeer(rpc.Lines(near, protocol.MaxMessageBytes))
	go func() { _ = client.Serve(func(*rpc.Request) {}) }()
	hello := protocol.InitializeParams{Protocol: protocol.Version, Caller: &protocol.Caller{Dir: h.folder.Workspace.Root, Env: env}}
	check(client.Call(t.Context(), protocol.MethodInitialize, hello, nil))
	params := protocol.TurnParams{Text: "go"}
	params.SessionID = "s"
	check(client.Call(t.Context(), protocol.MethodChat, params, nil))

	s, err := h.folder.State()
	check(err)
	runtime := s.Runtime
	s.Runtime = nil
	// These panic on the read loop, beside it, before their wait, and during it.
	for _, method := range []string{protocol.MethodSurfaceShow, protocol.MethodStartTurn, protocol.MethodCompact, protocol.MethodHostDoctor} {
		if err := client.Call(t.Context(), method, params, nil); err == nil || !strings.Contains(err.Error(), "has a bug") {
			t.Fatalf("%s: %v", method, err)
		}
		log, err := os.ReadFile(filepath.Join(h.folder.Workspace.StateDir(), locate.LogName))
		if !strings.Contains(string(log), "a panic in "+method) {
			t.Fatalf("after %s the log has %s (%v)", method, log, err)
		}
	}
	s.Runtime = runtime
	var closing protocol.TurnFinished
	if check(client.Call(t.Context(), protocol.MethodChat, params, &closing)); closing.Text != "Fine." {
		t.Errorf("the next turn closed with %+v", closing)
	}
}
