//go:build unix

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codepapr/codepapr/pkg/internal/testing/modeltest"
)

const gitConfig = `[user]
	name = Test
	email = test@example.com
[init]
	defaultBranch = main
`

// world is one script's own state.
type world struct {
	server *modeltest.Server
	jobs   map[string]*job
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

func setUp(env *testscript.Env, tools toolchain, extraEnv []string) error {
	t := env.T().(testing.TB)
	w := &world{server: modeltest.New(), jobs: map[string]*job{}}
	env.Values[worldKey{}] = w
	env.Defer(w.server.Close)

	home := filepath.Join(env.WorkDir, "home")
	raceLog := filepath.Join(env.WorkDir, "race-report")
	env.Cd = filepath.Join(env.WorkDir, "ws")
	env.Vars = append(env.Vars,
		"PATH="+strings.Join([]string{filepath.Dir(tools.binary), filepath.Join(tools.goRoot, "bin"), os.Getenv("PATH")}, ":"),
		"HOME="+home,
		"REPO="+tools.repo,
		// Five minutes, spelled so that "sleep $NAP" names this script's process alone.
		fmt.Sprintf("NAP=300.%09d", rand.N(1_000_000_000)),
		"CODEPAPR_MODEL=test-model",
		"CODEPAPR_BASE_URL="+w.server.URL(),
		"GORACE=atexit_sleep_ms=0 log_path="+raceLog,
		"GOCACHE="+tools.goCache,
		"MODULES="+tools.goModules, // the GOMODCACHE for a script that builds codepapr
		"RUSTUP_HOME="+rustupHome(),
		"LEVEL="+level(),
		"GOTOOLCHAIN=local",
		"GOPROXY=off",
		"GIT_CONFIG_NOSYSTEM=1",
	)
	env.Vars = slices.Concat(env.Vars, tools.sandboxEnv, extraEnv)
	w.server.Trickle.Store(env.Getenv("TRICKLE") != "")

	// With telemetry on, go leaves a child that writes to $HOME while it is being removed.
	for name, content := range map[string]string{".gitconfig": gitConfig, ".config/go/telemetry/mode": "off"} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	git := exec.Command("git", "init", "-q", env.Cd)
	git.Env = env.Vars
	if output, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("git init: %w\n%s", err, output)
	}

	env.Defer(func() {
		for _, job := range w.jobs {
			job.abandon()
		}
		stopHosts(t, env, tools.binary)
		reportRaces(t, raceLog)
	})
	return nil
}

// stopHosts stops the hosts of all workspaces under the script's folder.
func stopHosts(t testing.TB, env *testscript.Env, binary string) {
	processes, err := listProcesses()
	if err != nil {
		t.Error(err)
	}
	for _, host := range processes {
		arguments, isHost := strings.CutPrefix(host.command, binary+" host serve -C ")
		workspace, _, _ := strings.Cut(arguments, " --")
		if !isHost || !strings.HasPrefix(workspace+"/", env.WorkDir+"/") {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		stop := exec.CommandContext(ctx, binary, "-C", workspace, "host", "stop")
		stop.Env = env.Vars
		output, err := stop.CombinedOutput()
		cancel()
		if err != nil {
			t.Errorf("host stop in %s: %v\n%s", workspace, err, output)
			_ = syscall.Kill(host.pid, syscall.SIGKILL)
		}
	}
}

func reportRaces(t testing.TB, raceLog string) {
	reports, _ := filepath.Glob(raceLog + ".*")
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		t.Errorf("%s:\n%s", filepath.Base(path), report)
	}
}

// cmdReplies queues replies on the script's model server, in the format of
// package modeltest. FILE lies in $WORK. $WORK, $REPO, $NAP and the addresses
// of site are expanded in it, and nothing else, so that commands keep their own variables.
//
//	replies FILE
func cmdReplies(ts *testscript.TestScript, args []string) {
	if len(args) != 1 {
		ts.Fatalf("usage: replies FILE")
	}
	expand := strings.NewReplacer("$WORK", ts.Getenv("WORK"), "$REPO", ts.Getenv("REPO"), "$NAP", ts.Getenv("NAP"),
		"$SITE", ts.Getenv("SITE"), "$TLS_SITE", ts.Getenv("TLS_SITE"), "$PROXIED", ts.Getenv("PROXIED"))
	text := expand.Replace(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0])))
	ts.Check(worldOf(ts).server.Load(strings.NewReader(text)))
}

// cmdHangup points CODEPAPR_BASE_URL at a port that refuses connections.
//
//	hangup
func cmdHangup(ts *testscript.TestScript, args []string) {
	if len(args) != 0 {
		ts.Fatalf("usage: hangup")
	}
	// Nothing listens on the near end of a connection. The port of a closed
	// server would do too, until another script's server was given it.
	server, err := url.Parse(worldOf(ts).server.URL())
	ts.Check(err)
	conn, err := net.Dial("tcp", server.Host)
	ts.Check(err)
	ts.Defer(func() { _ = conn.Close() })
	ts.Setenv("CODEPAPR_BASE_URL", "http://"+conn.LocalAddr().String()+"/v1")
}
