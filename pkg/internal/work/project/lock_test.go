package project

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/locate"
)

func TestLockWaitsOnlyForARestore(t *testing.T) {
	t.Parallel()
	w := locate.Workspace{Root: t.TempDir()}
	if err := w.MakeStateDir(); err != nil {
		t.Fatal(err)
	}
	held, err := lockState(w, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	const timeout = 6 * locate.NoticeEvery
	if _, err := lockState(w, locate.NoticeEvery); err == nil || !strings.Contains(err.Error(), "cannot be reached from here") {
		t.Fatalf("beside a holder that says nothing: %v", err)
	}

	// The restore lasts until the other host has been asking for longer than its timeout.
	var asked atomic.Int64
	done := make(chan struct{})
	stop := announceRestores(w, func() string {
		if w.Posted(locate.Wanted) != "" && asked.Add(1) == 2+int64(timeout/locate.NoticeEvery) {
			close(done)
		}
		return "files are being put back"
	})
	got := make(chan error)
	go func() {
		lock, err := lockState(w, timeout)
		if err == nil {
			err = lock.Close()
		}
		got <- err
	}()
	select {
	case err := <-got:
		t.Fatalf("during the restore: %v", err)
	case <-done:
	}
	stop()
	_ = held.Close()
	if err := <-got; err != nil {
		t.Fatalf("after the restore: %v", err)
	}
	if left := w.Posted(locate.Restoring) + w.Posted(locate.Wanted); left != "" {
		t.Errorf("a notice stayed up: %s", left)
	}
}
