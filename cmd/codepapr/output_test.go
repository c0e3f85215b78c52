package main

import (
	"encoding/json"
	"os"
	"runtime"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

func TestConclude(t *testing.T) {
	const (
		completed = `{"type":"turn/finished","status":"completed","exitCode":0,"text":"a<b\u001b[2J","usage":{"inputTokens":7},"new":1}`
		failed    = `{"type":"turn/finished","status":"failed","exitCode":3,"message":"no","hint":"pay","text":"half"}`
	)
	for _, c := range []struct {
		record, format, get, stdout string
		code                        int
	}{
		{completed, formatNDJSON, "", completed + "\n", 0},
		{completed, formatText, "", "a<b\n", 0},
		{completed, formatText, "text", "a<b\x1b[2J\n", 0},
		{completed, formatNDJSON, "usage", `{"inputTokens":7}` + "\n", 0},
		{completed, formatNDJSON, "message", "", 2},
		{failed, formatNDJSON, "", failed + "\n", 3},
		{failed, formatText, "", "", 3},
		{failed, formatNDJSON, "absent", "", 3},
	} {
		var record protocol.Event
		if err := json.Unmarshal([]byte(c.record), &record); err != nil {
			t.Fatal(err)
		}
		p := testProcess(t, "")
		p.format, p.get = c.format, c.get
		code := p.exit(p.conclude(record, false), true)
		if stdout := contents(t, p.stdoutFile); code != c.code || stdout != c.stdout {
			t.Errorf("%+v: exit %d, stdout %q", c, code, stdout)
		}
		if stderr := contents(t, p.stderrFile); code == 3 && stderr != "codepapr: no\nhint: pay\n" {
			t.Errorf("%+v: stderr %q", c, stderr)
		}
	}
}

func TestClosedStdoutIsSilent(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	_ = reader.Close()
	p := newProcess(fileWith(t, ""), writer, fileWith(t, ""), nil)
	if code := dispatch(p, []string{"--help"}); code != protocol.ExitPipe || contents(t, p.stderrFile) != "" {
		t.Errorf("exit %d, stderr %q", code, contents(t, p.stderrFile))
	}
	if runtime.GOOS != "windows" && !awaitHangup(writer) {
		t.Error("the closed pipe shows only on a write")
	}
}
