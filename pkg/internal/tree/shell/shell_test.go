//go:build unix

package shell

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func open(t testing.TB, checks bool, env ...string) *Shell {
	root := t.TempDir()
	env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}, env...)
	s := New(Config{
		Root: root, SpillDir: filepath.Join(t.TempDir(), "spill"), Checks: checks,
		Caller: protocol.Caller{Dir: root, Env: env, Umask: 0o022},
	})
	t.Cleanup(s.Close)
	return s
}

func run(t testing.TB, s *Shell, script string) Result {
	t.Helper()
	result, err := s.Run(t.Context(), Command{Script: script, Timeout: 40 * time.Second})
	if err != nil || result.TimedOut {
		t.Fatalf("%.80s: %v, %+v", script, err, result)
	}
	return result
}

func TestRun(t *testing.T) {
	s := open(t, false)
	for script, want := range map[string]Result{
		"echo a; echo b >&2; echo c; exit 3":           {ExitCode: 3, Output: "a\nb\nc\n"},
		"false | cat":                                  {},
		"cat; umask":                                   {Output: "0022\n"},
		"pwd; echo $CODEPAPR_INSIDE":                   {Output: strings.Repeat(s.config.Root+"\n", 2)},
		`printf 'caf\351 \377'`:                        {Output: "caf\uFFFD \uFFFD"},
		"sleep 60 & echo started":                      {Output: "started\n"},
		"--version 2>/dev/null":                        {ExitCode: 127},
		"{ read -rs secret </dev/tty; } 2>/dev/null":   {ExitCode: 1},
		"yes | head -1; echo ${PIPESTATUS[0]}":         {Output: "y\n141\n"},
		"echo first >/dev/stderr; echo x >/dev/stdout": {Output: "first\nx\n"},
	} {
		if got := run(t, s, script); got != want {
			t.Errorf("%s: got %+v, want %+v", script, got, want)
		}
	}
}

func TestCheckFailsWhenAPartOfAPipelineDoes(t *testing.T) {
	if got := run(t, open(t, true), "false | tee log"); got.ExitCode != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestBackgroundProcessCanGoOnPrinting(t *testing.T) {
	s := open(t, false)
	run(t, s, "mkfifo go done; (read <go; seq 100000 && echo survived >done) &")
	if got := run(t, s, "echo >go; cat done"); got.Output != "survived\n" {
		t.Errorf("got %+v", got)
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestTimeoutAndCancel(t *testing.T) {
	s := open(t, false)
	got, err := s.Run(t.Context(), Command{Script: "yes", Timeout: 50 * time.Millisecond})
	if err != nil || !got.TimedOut || got.ExitCode != 124 {
		t.Errorf("timeout: %v, timed out %t, exit %d", err, got.TimedOut, got.ExitCode)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err = s.Run(ctx, Command{Script: "echo begun; sleep 60", Watch: writerFunc(func([]byte) { cancel() })})
	if !errors.Is(err, context.Canceled) || got != (Result{Output: "begun\n"}) {
		t.Errorf("cancel: %v, %+v", err, got)
	}
}

func TestUnrunnableCommands(t *testing.T) {
	s := open(t, false)
	for want, c := range map[string]Command{
		"too long": {Script: ": " + strings.Repeat("x", 3<<20)},
		"NUL":      {Script: "echo \x00"},
		"folder":   {Script: "true", Dir: filepath.Join(s.config.Root, "gone")},
	} {
		if _, err := s.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestEnvironment(t *testing.T) {
	env := []string{
		"OPENAI_API_KEY=s", "gh_token=s", "MY_SECRET_X=s", "PGPASSWORD=s", "CREDENTIALS_FILE=s", "KEYMAP=uk",
		"GIT_INDEX_FILE=i", "GIT_DIR=d", "GIT_WORK_TREE=w",
	}
	const show = `echo "$OPENAI_API_KEY$gh_token$MY_SECRET_X$PGPASSWORD$CREDENTIALS_FILE:$KEYMAP:$GIT_INDEX_FILE$GIT_DIR$GIT_WORK_TREE"`
	for checks, want := range map[bool]string{false: ":uk:\n", true: ":uk:idw\n"} {
		s := open(t, checks, env...)
		if got := run(t, s, show).Output; got != want {
			t.Errorf("checks %t: got %q, want %q", checks, got, want)
		}
		if got := s.Withheld(); !slices.Equal(got, []string{"CREDENTIALS_FILE", "MY_SECRET_X", "OPENAI_API_KEY", "PGPASSWORD", "gh_token"}) {
			t.Errorf("withheld %q", got)
		}
	}
}

func TestGitWaitsForNobody(t *testing.T) {
	s := open(t, false, "GIT_EDITOR=sleep 60;", "GIT_PAGER=sleep 60", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Ann", "GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=a@example.com")
	if got := run(t, s, "git init -q && git commit --allow-empty"); !strings.Contains(got.Output, "empty commit message") {
		t.Errorf("commit: %+v", got)
	}
	if got := run(t, s, "git commit -q --allow-empty -m one && git -p log --format=%an"); got.Output != "Ann\n" {
		t.Errorf("log: %+v", got)
	}
	if got := run(t, s, "echo url=https://example.invalid | git credential fill"); !strings.Contains(got.Output, "prompts disabled") {
		t.Errorf("password: %+v", got)
	}
}

func TestPlantedShellsArePassedOver(t *testing.T) {
	realSh, err := exec.LookPath("sh")
	if err != nil {
		t.Fatal(err)
	}
	root, links, onlySh := t.TempDir(), t.TempDir(), t.TempDir()
	t.Chdir(root)
	if err := errors.Join(
		os.WriteFile("bash", []byte("#!/bin/sh\necho planted\n"), 0o755),
		os.Symlink(root, filepath.Join(links, "dir")),
		os.Symlink(filepath.Join(root, "bash"), filepath.Join(links, "bash")),
		os.Symlink(realSh, filepath.Join(onlySh, "sh")),
	); err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{"", ".", root, filepath.Join(links, "dir"), links, onlySh}, ":")
	s := New(Config{Root: root, Checks: true, Caller: protocol.Caller{Dir: root, Env: []string{"PATH=" + path}}})
	defer s.Close()
	if got := run(t, s, "echo $0"); got.Output != filepath.Join(onlySh, "sh")+"\n" {
		t.Errorf("got %+v", got)
	}
}

func spilled(t *testing.T, s *Shell, got Result) []byte {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(s.config.SpillDir, "*"))
	if len(files) != 1 || !strings.Contains(got.Output, files[0]) || len(got.Output) > maxOutput || !utf8.ValidString(got.Output) {
		t.Fatalf("spill files %q for %d bytes of output", files, len(got.Output))
	}
	data, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLongOutput(t *testing.T) {
	s := open(t, false)
	var watched bytes.Buffer
	got, err := s.Run(t.Context(), Command{Script: "sleep 60 & echo head; yes 世界 | head -100000; echo tail", Watch: &watched})
	want := "head\n" + strings.Repeat("世界\n", 100000) + "tail\n"
	if err != nil || !strings.HasPrefix(got.Output, "head\n") || !strings.HasSuffix(got.Output, "世界\ntail\n") {
		t.Errorf("%v: head or tail is missing", err)
	}
	if string(spilled(t, s, got)) != want || watched.String() != want {
		t.Error("the spill file or the watcher lacks output")
	}
}

func TestOutputThatGrowsAsTextIsBounded(t *testing.T) {
	s := open(t, false)
	if data := spilled(t, s, run(t, s, `printf 'a\351%.0s' {1..20000}`)); len(data) != 40000 {
		t.Errorf("%d bytes were saved", len(data))
	}
}

func TestSpillIsCapped(t *testing.T) {
	s := open(t, false)
	got := run(t, s, "head -c 70000000 /dev/zero; echo end")
	if size := len(spilled(t, s, got)); size != 64<<20 || !strings.HasSuffix(got.Output, "end\n") {
		t.Errorf("%d bytes were saved, and the output ends in %q", size, got.Output[len(got.Output)-4:])
	}
}

func TestOldSpillsArePruned(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"other", "output-b.log", "output-a.log"} {
		path, when := filepath.Join(dir, name), time.Unix(int64(i+1), 0)
		if err := errors.Join(os.WriteFile(path, []byte("12345"), 0o600), os.Chtimes(path, when, when)); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	pruneSpills(folder, 9)
	if got, _ := filepath.Glob(dir + "/*"); !slices.Equal(got, []string{dir + "/other", dir + "/output-a.log"}) {
		t.Errorf("kept %q", got)
	}
}

func TestMarkIsFoundAcrossReads(t *testing.T) {
	var got bytes.Buffer
	copyExceptMark(&got, iotest.OneByteReader(strings.NewReader("a\xffMA\xff\xffMARKlater")), []byte("\xffMARK"), make([]byte, 64))
	if got.String() != "a\xffMA\xff" {
		t.Errorf("got %q", got.String())
	}
}

// BenchmarkFlood reports the bytes allocated for each byte of 200 MB of output.
func BenchmarkFlood(b *testing.B) {
	s := open(b, false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		run(b, s, "head -c 200000000 /dev/zero")
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/200e6/float64(b.N), "allocated/printed")
}
