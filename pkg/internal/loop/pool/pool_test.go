package pool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

type fake struct {
	Member
	name   string
	exited atomic.Bool
}

func (f *fake) Run() error {
	<-f.Life.Done()
	f.exited.Store(true)
	return nil
}

func get(t *testing.T, p *Pool[*fake], name string) *fake {
	f, _, err := p.Get(name, func() *fake { return &fake{name: name} })
	if err != nil {
		t.Error(err)
	}
	return f
}

func TestCallersShareALiveMember(t *testing.T) {
	var p Pool[*fake]
	defer p.Close()
	var got [8]*fake
	var callers sync.WaitGroup
	for i := range got {
		callers.Go(func() { got[i] = get(t, &p, "a") })
	}
	callers.Wait()
	for _, f := range got {
		if f != got[0] || f.Idle() {
			t.Fatal("the callers do not hold one member")
		}
		p.Release(f)
	}
	if !got[0].Idle() || p.Empty() {
		t.Error("the member is not kept idle")
	}

	crash := errors.New("crash")
	got[0].End(crash)
	if f, found := p.Find("a"); !found || !errors.Is(context.Cause(f.Life), crash) || !p.Empty() {
		t.Error("the reason for the end is lost")
	}
	if get(t, &p, "a") == got[0] {
		t.Error("an ended member was handed out")
	}
	if _, _, err := p.Get("b", nil); !errors.Is(err, ErrMissing) {
		t.Errorf("got %v", err)
	}
}

func TestTrimTakesTheOldestIdleMembersThatCount(t *testing.T) {
	var p Pool[*fake]
	defer p.Close()
	get(t, &p, "busy")
	slow := get(t, &p, "slow")
	for _, name := range []string{"other", "again", "old", "ended", "again"} {
		p.Release(get(t, &p, name))
	}
	p.Release(slow)
	ended, _ := p.Find("ended")
	ended.End(nil)

	for _, f := range p.Trim(2, func(f *fake) bool { return f.name != "other" && !f.Ended() }) {
		if f.Stop(nil); f.name != "old" || !f.exited.Load() {
			t.Errorf("%s was trimmed, and has exited: %v", f.name, f.exited.Load())
		}
	}
	for name, want := range map[string]bool{"busy": true, "slow": true, "other": true, "again": true, "old": false, "ended": false} {
		if _, kept := p.Find(name); kept != want {
			t.Errorf("%s is kept: %v", name, kept)
		}
	}
}

func TestStopAndCloseWaitForTheExit(t *testing.T) {
	var p Pool[*fake]
	a, b := get(t, &p, "a"), get(t, &p, "b")
	if p.Stop("a", nil); !a.exited.Load() || b.Ended() {
		t.Error("Stop did not end just its member")
	}
	p.Close()
	if _, err := Await[int](t.Context(), b.Life, nil); !errors.Is(err, ErrClosed) || !b.exited.Load() {
		t.Errorf("after Close: %v", err)
	}
	if _, _, err := p.Get("b", nil); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}
