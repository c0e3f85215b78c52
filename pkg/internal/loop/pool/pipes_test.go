//go:build unix

package pool

import (
	"io"
	"os"
	"testing"

	"github.com/codepapr/codepapr/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func TestRunReportsTheExitAndTheLog(t *testing.T) {
	readAll := func(from io.Reader) string {
		data, _ := io.ReadAll(from)
		return string(data)
	}
	for script, want := range map[string]string{
		`read -r line; printf %s "$line"`:                          "exited with code 0",
		`read -r line; printf %s "$line"; printf oops >&2; exit 3`: "exited with code 3: oops",
	} {
		pipes, err := OpenPipes()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(pipes.Close)
		if _, err := io.WriteString(pipes.Stdin, "hello\n"); err != nil {
			t.Fatal(err)
		}
		command := sandbox.Command{Path: "/bin/sh", Args: []string{"-c", script}, Dir: t.TempDir()}
		exit, err := pipes.Run(t.Context(), sandbox.Policy{Level: sandbox.Off}, command, readAll)
		pipes.EndStdout()
		if output := readAll(pipes.Stdout); err != nil || exit != want || output != "hello" {
			t.Errorf("%s: %q, output %q, %v", script, exit, output, err)
		}
	}
}
