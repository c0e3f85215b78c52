package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func start(t *testing.T, script string) *Server {
	server := New()
	t.Cleanup(server.Close)
	if err := server.Load(strings.NewReader(script)); err != nil {
		t.Fatal(err)
	}
	return server
}

// post returns the status and body of an answer, or else the error.
func post(server *Server, role string) string {
	request, err := http.NewRequest(http.MethodPost, server.URL()+"/chat/completions", strings.NewReader("12345678"))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("X-Codepapr-Role", role)
	response, err := server.http.Client().Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintln(response.Status, string(body), err)
}

func TestQueues(t *testing.T) {
	server := start(t, `{"text":"twice","repeat":2}`+"\n"+`{"role":"verifier","status":503,"repeat":-1}`)
	for _, step := range [][2]string{
		{"worker", "twice"}, {"verifier", "503"}, {"worker", `"prompt_tokens":2,`},
		{"worker", "no reply left"}, {"verifier", "503"}, {"planner", "No plan."},
	} {
		if got := post(server, step[0]); !strings.Contains(got, step[1]) {
			t.Errorf("the %s got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestHold(t *testing.T) {
	path := filepath.Join(t.TempDir(), "go")
	server := start(t, fmt.Sprintf(`{"text":"held","hold":%q}`+"\n"+`{"text":"free"}`, path))
	held := make(chan string, 1)
	go func() { held <- post(server, "worker") }()
	for len(server.Requests()) == 0 {
		time.Sleep(time.Millisecond)
	}
	if got := post(server, "worker"); !strings.Contains(got, "free") || len(held) != 0 {
		t.Fatalf("got %q, with %d held answers out", got, len(held))
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := <-held; !strings.Contains(got, "held") {
		t.Errorf("got %q", got)
	}
}
