package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/protocol"
)

// The tests run in synctest bubbles: time is simulated, and synctest.Wait
// returns once every run has got as far as it can.

var errStop = errors.New("stop")

// fake is Work that ends when it is finished or cancelled.
type fake struct {
	*Run
	ctx      context.Context
	finished chan struct{}
	// These, if set, are called by Open, Do and Close.
	onOpen, onDo, onClose func() error

	working, closed bool
	// outcome is the error that Close got.
	outcome error
}

func callIfSet(hook func() error) error {
	if hook == nil {
		return nil
	}
	return hook()
}

func (f *fake) Open(r *Run) error {
	f.Run, f.finished = r, make(chan struct{})
	return callIfSet(f.onOpen)
}

func (f *fake) Do(ctx context.Context) error {
	f.ctx, f.working = ctx, ctx.Err() == nil
	if err := callIfSet(f.onDo); err != nil {
		return err
	}
	select {
	case <-f.finished:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (f *fake) Close(err error) error {
	f.closed, f.outcome = true, err
	return callIfSet(f.onClose)
}

func (f *fake) finish() {
	close(f.finished)
	synctest.Wait()
}

// blocker returns a hook that stands for slow I/O, and the function that lets it return.
func blocker() (hook func() error, unblock func()) {
	gate := make(chan struct{})
	return func() error { <-gate; return nil }, func() { close(gate); synctest.Wait() }
}

type rig struct {
	*testing.T
	*Scheduler
}

func inBubble(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Hooks{Ended: func() {}, Panicked: func(id string, value any) error { return fmt.Errorf("%s panicked: %v", id, value) }})
		defer s.Close(errStop)
		test(rig{t, s})
	})
}

func (r rig) try(owner context.Context, sessionID string, spec Spec) (*fake, error) {
	if spec.Work == nil {
		spec.Work = new(fake)
	}
	session := r.Lock(sessionID)
	defer session.Unlock()
	_, err := session.Start(owner, spec)
	return spec.Work.(*fake), err
}

func (r rig) startUnder(owner context.Context, sessionID string, spec Spec) *fake {
	r.Helper()
	f, err := r.try(owner, sessionID, spec)
	if err != nil {
		r.Fatal(err)
	}
	synctest.Wait()
	return f
}

func (r rig) start(sessionID, id string, queue Queue) *fake {
	r.Helper()
	return r.startUnder(context.Background(), sessionID, Spec{ID: id, Queue: queue})
}

func (r rig) cancel(sessionID, runID string) []string {
	session := r.Lock(sessionID)
	ids, wait := session.Cancel(runID, errStop)
	session.Unlock()
	wait()
	synctest.Wait()
	return ids
}

// want checks each fake's state, given as a word.
func (r rig) want(states string, fakes ...*fake) {
	r.Helper()
	var got []string
	for _, f := range fakes {
		switch {
		case f.closed && !f.working:
			got = append(got, "dropped")
		case f.closed && f.outcome != nil:
			got = append(got, "stopped")
		case f.closed:
			got = append(got, "done")
		case f.Queued():
			got = append(got, "queued")
		default:
			got = append(got, "working")
		}
	}
	if strings.Join(got, " ") != states {
		r.Errorf("the runs are %v, want %s", got, states)
	}
}

func isBusy(err error) bool {
	refusal, ok := errors.AsType[*protocol.Error](err)
	return ok && refusal.ExitCode == protocol.ExitBusy
}

func TestTurnsOfASessionGoInOrder(t *testing.T) {
	inBubble(t, func(r rig) {
		a, b, c := r.start("s", "a", Turns), r.start("s", "b", Turns), r.start("s", "c", Turns)
		r.want("working queued queued working working", a, b, c, r.start("other", "d", Turns), r.start("s", "verify", NoQueue))
		a.finish()
		r.want("done working queued", a, b, c)
		b.finish()
		r.want("done working", b, c)
		if c.Conversation() != a.Conversation() || c.Conversation().ID != "s" {
			t.Error("the turns do not share the session's conversation")
		}
	})
}

func TestGoalsOfAWorkspaceGoInOrderAndShareTheirSessions(t *testing.T) {
	inBubble(t, func(r rig) {
		first, second, between := r.start("s", "first", Goals), r.start("other", "second", Goals), r.start("s", "between", Turns)
		r.want("working queued working", first, second, between)
		var release func()
		go func() { release, _ = first.HoldSession(first.ctx) }()
		if synctest.Wait(); release != nil {
			t.Fatal("the goal got a session that a turn holds")
		}
		after := r.start("s", "after", Turns)
		between.finish()
		r.want("queued", after)
		release()
		first.finish()
		r.want("working working", after, second)
	})
}

func TestGivingUpOnTheSessionLeavesItsQueue(t *testing.T) {
	inBubble(t, func(r rig) {
		goal, holder := r.start("s", "goal", Goals), r.start("s", "holder", Turns)
		ctx, cancel := context.WithTimeoutCause(goal.ctx, time.Second, errStop)
		defer cancel()
		if _, err := goal.HoldSession(ctx); err != errStop {
			t.Errorf("got %v", err)
		}
		holder.finish()
		r.want("working", r.start("s", "next", Turns))
	})
}

func TestFailIfBusy(t *testing.T) {
	inBubble(t, func(r rig) {
		r.start("s", "goal", Goals)
		for _, c := range []struct {
			session string
			queue   Queue
			busy    bool
		}{{"s", Turns, true}, {"s", NoQueue, true}, {"a", Goals, true}, {"b", Turns, false}} {
			f, err := r.try(r.Context(), c.session, Spec{ID: "new", Queue: c.queue, FailIfBusy: true})
			if opened := f.Run != nil; isBusy(err) != c.busy || opened == c.busy {
				t.Errorf("%+v: opened %v, %v", c, opened, err)
			}
		}
	})
}

func TestCancel(t *testing.T) {
	inBubble(t, func(r rig) {
		a, b, c, compaction := r.start("s", "a", Turns), r.start("s", "b", Turns), r.start("s", "c", Turns), r.start("s", "", Turns)
		other := r.start("other", "other", Turns)
		if ids := r.cancel("s", "b"); !slices.Equal(ids, []string{"b"}) || b.outcome != errStop {
			t.Errorf("cancelled %v, with %v", ids, b.outcome)
		}
		r.want("working dropped queued queued", a, b, c, compaction)
		if ids := r.cancel("s", ""); !slices.Equal(ids, []string{"a", "c"}) {
			t.Errorf("cancelled %v", ids)
		}
		r.want("stopped dropped dropped working", a, c, compaction, other)
	})
}

func TestChildrenEndSinglyOrWithTheirParent(t *testing.T) {
	inBubble(t, func(r rig) {
		parent := r.start("s", "parent", Goals)
		slow, unblock := blocker()
		a, b := r.startUnder(parent.ctx, "s", Spec{ID: "a"}), r.startUnder(parent.ctx, "own", Spec{ID: "b", Queue: Turns, Work: &fake{onClose: slow}})
		if load := r.Load(); load.Runs != 1 {
			t.Errorf("children count as clients' runs: %+v", load)
		}
		a.Cancel(errStop)
		synctest.Wait()
		r.want("working stopped working", parent, a, b)
		parent.finish()
		r.want("working stopped", parent, b) // the parent's end is stored last
		unblock()
		r.want("done", parent)

		parent = r.start("s", "parent", Goals)
		child := r.startUnder(parent.ctx, "s", Spec{ID: "child"})
		if ids := r.cancel("s", ""); !slices.Equal(ids, []string{"parent"}) || child.outcome != errStop {
			t.Errorf("cancelled %v, and the child ended with %v", ids, child.outcome)
		}
	})
}

func TestRunsEndWithTheirOwner(t *testing.T) {
	inBubble(t, func(r rig) {
		owner, die := context.WithCancelCause(r.Context())
		a, b := r.startUnder(owner, "s", Spec{ID: "a", Queue: Turns}), r.startUnder(owner, "s", Spec{ID: "b", Queue: Turns})
		detached := r.start("s", "detached", Turns)
		die(errStop)
		synctest.Wait()
		r.want("stopped dropped working", a, b, detached)
		if a.outcome != errStop {
			t.Errorf("it ended with %v", a.outcome)
		}
	})
}

func TestTimeoutCountsFromTheRequest(t *testing.T) {
	inBubble(t, func(r rig) {
		unlimited, requested := r.start("s", "unlimited", Turns), time.Now()
		time.Sleep(40 * time.Second)
		late := r.startUnder(r.Context(), "s", Spec{ID: "late", Queue: Turns, Timeout: time.Minute, Requested: requested})
		<-late.Done()
		if took, ending := time.Since(requested), turn.EndingOf(late.outcome); took != time.Minute || ending.Reason != protocol.ReasonTimeout {
			t.Errorf("after %v: %+v", took, ending)
		}
		r.want("working dropped", unlimited, late)
	})
}

func TestEvictionKeepsBusyAndRecentSessions(t *testing.T) {
	inBubble(t, func(r rig) {
		r.start("undoing", "", Turns)
		for n := range maxLiveSessions + 1 {
			time.Sleep(time.Second)
			r.start(strconv.Itoa(n), "turn", Turns).finish()
		}
		if s := r.sessions; len(s) != maxLiveSessions || s["undoing"] == nil || s["1"] != nil || s["2"] == nil {
			t.Errorf("live are %v", slices.Sorted(maps.Keys(s)))
		}
		for n := range maxLiveSessions {
			r.start(strconv.Itoa(n), "turn", Turns)
		}
		if load := r.Load(); load.Sessions != maxLiveSessions+1 || load.Runs != maxLiveSessions {
			t.Errorf("with every session busy: %+v", load)
		}
	})
}

func TestAPanicOrFailureEndsItsRunOnly(t *testing.T) {
	inBubble(t, func(r rig) {
		const want = "bad panicked: oops"
		oops := func() error { panic("oops") }
		bad := func(f *fake) Spec { return Spec{ID: "bad", Queue: Turns, Work: f} }
		if f, err := r.try(r.Context(), "s", bad(&fake{onOpen: oops})); fmt.Sprint(err) != want || f.closed {
			t.Errorf("in Open: %v", err)
		}
		if f, err := r.try(r.Context(), "s", bad(&fake{onOpen: func() error { return errStop }})); err != errStop || f.closed {
			t.Errorf("after a failed Open: %v", err)
		}
		if f := r.startUnder(r.Context(), "s", bad(&fake{onDo: oops})); fmt.Sprint(f.outcome) != want {
			t.Errorf("in Do: %v", f.outcome)
		}
		f := r.startUnder(r.Context(), "s", bad(&fake{onClose: oops}))
		if f.finish(); fmt.Sprint(f.Wait()) != want {
			t.Errorf("in Close: %v", f.Wait())
		}
		r.want("working", r.start("s", "next", Turns))
	})
}

func TestSlowStorageDelaysNoOtherSession(t *testing.T) {
	inBubble(t, func(r rig) {
		slow, unblock := blocker()
		defer unblock()
		go func() { _, _ = r.try(r.Context(), "opening", Spec{ID: "a", Work: &fake{onOpen: slow}}) }()
		r.startUnder(r.Context(), "closing", Spec{ID: "b", Queue: Goals, Work: &fake{onClose: slow}}).finish()
		defer r.Lock("being-removed").Unlock()

		free := r.start("free", "c", Turns)
		r.cancel("free", "")
		r.want("stopped", free)
	})
}

// A closing record is published by Close, so a client can react before Close has returned.
func TestWhoeverHasSeenTheEndFindsTheSessionFree(t *testing.T) {
	for _, sessionID := range []string{"s", "other"} {
		inBubble(t, func(r rig) {
			slow, unblock := blocker()
			r.startUnder(r.Context(), "s", Spec{ID: "first", Queue: Goals, Work: &fake{onClose: slow}}).finish()
			if load := r.Load(); load.Runs != 0 || !load.Busy {
				t.Errorf("while the end is stored: %+v", load)
			}
			refusal := make(chan error, 1)
			go func() {
				_, err := r.try(r.Context(), sessionID, Spec{ID: "next", Queue: Goals, FailIfBusy: true})
				refusal <- err
			}()
			synctest.Wait()
			unblock()
			if err := <-refusal; err != nil {
				t.Errorf("in %s: %v", sessionID, err)
			}
		})
	}
}

func TestNoRunStartsInALockedSessionOrDuringARepair(t *testing.T) {
	for name, exclude := range map[string]func(r rig, during func()){
		"lock":   func(r rig, during func()) { defer r.Lock("s").Unlock(); during() },
		"repair": func(r rig, during func()) { r.WhileIdle(during) },
	} {
		inBubble(t, func(r rig) {
			exclude(r, func() {
				go func() { _, _ = r.try(r.Context(), "s", Spec{ID: "a"}) }()
				if synctest.Wait(); r.Load().Busy {
					t.Errorf("a run started during the %s", name)
				}
			})
			if synctest.Wait(); r.Load().Runs != 1 {
				t.Errorf("the run did not start after the %s", name)
			}
			r.WhileIdle(func() { t.Error("a repair began beside a run") })
		})
	}
}

func TestCloseEndsEveryRunAndRefusesMore(t *testing.T) {
	inBubble(t, func(r rig) {
		a, b, undo := r.start("s", "a", Goals), r.start("other", "b", Goals), r.start("s", "", Turns)
		r.Close(errStop)
		r.want("stopped dropped stopped", a, b, undo)
		if _, err := r.try(r.Context(), "s", Spec{ID: "late"}); err != ErrClosed {
			t.Errorf("got %v", err)
		}
	})
}
