//go:build unix && full

package browser

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/testing/testtools"
	"github.com/codepapr/codepapr/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// The rule is called as a function: nothing connects.
func TestLinkLocalRequestsAreRefused(t *testing.T) {
	for text, want := range map[string]bool{
		"http://169.254.0.1/100%": true, "https://[fe80::1]/": true, "http://a:b@169.254.0.1:8080/?x=/": true, "http://127.0.0.1/100%": false,
	} {
		address, err := requested(text)
		if err == nil {
			err = Launch{}.permit(t.Context(), address)
		}
		if errors.As(err, new(*agent.Denied)) != want || !want && err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestProxyFlags(t *testing.T) {
	got := proxyFlags(config.Network{HTTPSProxy: "me:secret@proxy.test:3128", NoProxy: "a.test, .b.test,10.0.0.0/8,10.1.1.1,"})
	want := []string{"--proxy-server=https=http://proxy.test:3128", "--proxy-bypass-list=a.test;*.a.test;.b.test;10.0.0.0/8;10.1.1.1"}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestTheLeastRecentlyUsedBrowserMakesWay(t *testing.T) {
	program, err := testtools.Find("chromium")
	if err != nil {
		t.Fatal(err)
	}
	root, temp := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a.html"), []byte("<p>Here"), 0o644); err != nil {
		t.Fatal(err)
	}
	launch := Launch{
		Command: sandbox.Command{Path: program, Dir: root, Env: []string{"PATH=/usr/bin:/bin"}, Args: []string{"--host-resolver-rules=MAP * ~NOTFOUND"}},
		Policy:  sandbox.Policy{Workspace: root, TempParent: temp},
	}
	var pool Pool
	defer pool.Close()
	client := func(session int) *Client {
		return &Client{Pool: &pool, Session: strconv.Itoa(session), Dir: root, Timeout: time.Minute, Launch: func() (Launch, error) { return launch, nil }}
	}
	for _, session := range []int{0, 1, 2, 3, 0, 4} {
		if text, err := client(session).Open(t.Context(), "a.html"); !strings.HasSuffix(text, "Here") {
			t.Fatalf("%q, %v", text, err)
		}
	}
	for session := range maxIdle + 1 {
		if _, err := client(session).Read(t.Context(), ""); errors.Is(err, errNoPage) != (session == 1) {
			t.Errorf("session %d: %v", session, err)
		}
	}
	if profiles, _ := os.ReadDir(temp); len(profiles) != maxIdle {
		t.Errorf("%d profiles", len(profiles))
	}
}
