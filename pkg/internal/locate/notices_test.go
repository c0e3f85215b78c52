package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestNoticesLapseAndKeepToTheirPlace(t *testing.T) {
	w := Workspace{Root: t.TempDir()}
	if err := w.MakeStateDir(); err != nil {
		t.Fatal(err)
	}
	for age, want := range map[time.Duration]string{0: "busy", time.Minute: "", -time.Minute: ""} {
		line := fmt.Sprintf(" %-*s", noticeBytes, fmt.Sprint(time.Now().Add(-age).Unix(), " busy"))
		if err := os.WriteFile(filepath.Join(w.StateDir(), LockName), []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := w.Posted(Restoring); got != want {
			t.Errorf("a notice that is %v old reads %q", age, got)
		}
	}
	w.Post(Wanted, "mine")
	w.Post(Restoring, strings.Repeat("é", noticeBytes))
	if long, next := w.Posted(Restoring), w.Posted(Wanted); long == "" || strings.Trim(long, "é") != "" || next != "mine" {
		t.Errorf("a long notice reads %q, and the next one %q", long, next)
	}
}
