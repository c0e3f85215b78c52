package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/model"
)

// These tests run on synctest's clock, which moves only when all calls wait.

func (r *rig) offer(name string, readOnly bool, run func(ctx context.Context, input string) error) *Tool {
	r.Tools = append(r.Tools, Tool{ToolSpec: model.ToolSpec{Name: name}, ReadOnly: readOnly,
		Run: func(ctx context.Context, input json.RawMessage) (Result, error) {
			return Result{Text: string(input)}, run(ctx, string(input))
		}})
	return &r.Tools[len(r.Tools)-1]
}

func nap(_ context.Context, input string) error {
	length, err := time.ParseDuration(input)
	time.Sleep(length)
	return err
}

func TestOnlyNeighboursThatReadRunTogether(t *testing.T) {
	for want, round := range map[time.Duration][]string{
		3 * time.Second: {"look 3s", "look 1s", "look 2s"},
		7 * time.Second: {"look 2s", "look 1s", "change 1s", "change 1s", "look 1s", "look 3s"},
		4 * time.Second: {"look 1s", "ask 2s", "look 1s"},
		2 * time.Second: slices.Repeat([]string{"look 1s"}, maxParallel+1),
	} {
		synctest.Test(t, func(t *testing.T) {
			r, began := newRig(nil, calls(round...), answers("done")), time.Now()
			r.offer("look", true, nap)
			r.offer("change", false, nap)
			r.offer("ask", true, nap).Alone = func(json.RawMessage) bool { return true }
			if _, err := r.Run(t.Context()); err != nil || time.Since(began) != want {
				t.Errorf("%q took %v: %v", round, time.Since(began), err)
			}
			for at, call := range round {
				if !strings.HasSuffix(call, r.results[at].Text) || !strings.Contains(r.story(), fmt.Sprintf("result%d end", at)) {
					t.Errorf("%q: result %d is %q, in: %s", round, at, r.results[at].Text, r.story())
				}
			}
		})
	}
}

func TestAFatalCallCutsItsNeighboursShortAndAllGetResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(nil, calls("wait 1", "fail 2", "wait 3", "echo 4"))
		r.offer("wait", true, func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() })
		r.offer("fail", true, func(context.Context, string) error { return &Fatal{errBroken} })
		if _, err := r.Run(t.Context()); !errors.Is(err, errBroken) || len(r.results) != 3 {
			t.Errorf("%v, after: %s", err, r.story())
		}
	})
}

func TestAToolsPanicReachesTheCallerOfRun(t *testing.T) {
	r := newRig(nil, calls("bug 1", "bug 2"))
	r.offer("bug", true, func(context.Context, string) error { panic("oops") })
	defer func() {
		if fault := fmt.Sprint(recover()); !strings.Contains(fault, "oops") {
			t.Errorf("recovered %s", fault)
		}
	}()
	_, _ = r.Run(t.Context())
}

func TestCallsThatAskDoSoAloneAndInOrderAlsoInsideSubagents(t *testing.T) {
	for range 200 {
		var working atomic.Int32
		var mu sync.Mutex
		var asked []string
		var build func(round ...string) *rig
		build = func(round ...string) *rig {
			r := newRig(nil, calls(round...), answers("done"))
			r.offer("look", true, func(ctx context.Context, _ string) error {
				working.Add(1)
				defer working.Add(-1)
				return nap(ctx, "50us")
			})
			r.offer("leave", true, func(ctx context.Context, input string) error {
				defer Exclusive(ctx)()
				mu.Lock()
				defer mu.Unlock()
				asked = append(asked, fmt.Sprint(input, "+", working.Load()))
				return nil
			})
			r.offer("task", true, func(ctx context.Context, input string) error {
				_, err := build("leave "+input+"1", "look", "leave "+input+"2").Run(ctx)
				return err
			})
			return r
		}
		_, err := build("look", "task a", "leave b", "task c", "look").Run(t.Context())
		if got := strings.Join(asked, " "); err != nil || got != "a1+0 a2+0 b+0 c1+0 c2+0" {
			t.Fatalf("%s: %v", got, err)
		}
	}
}
