package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/state/ledger"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/protocol"
)

// state is an open state folder.
type state struct {
	store     *store.Store
	bus       *bus.Bus
	snapshots *snapshot.Store
	ledger    *ledger.Ledger
	runtime   *turn.Runtime
	log       *slog.Logger
	logFile   *faultLog
	// root is the workspace's folder as it was when the state was opened.
	root fs.FileInfo
	// unsettled is set when the store may hold as open what has ended, as after a full disk.
	unsettled atomic.Bool
	// lock keeps out a host that does not share our /tmp, as one in a container.
	lock *flock.Flock
}

// currentState opens the state on first use, and again when the database was
// deleted or swapped.
func (h *host) currentState() (*state, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	h.mu.Lock()
	current, leaving := h.state, h.leaving
	h.mu.Unlock()
	switch {
	case current != nil && (leaving || !current.store.Moved() && !h.uprooted(current)):
		h.closeLeftovers(current)
		return current, nil
	case leaving:
		return nil, errLeaving()
	case current != nil:
		h.giveUp(current)
	}
	opened, err := openState(h.workspace)
	if err != nil {
		if _, worded := errors.AsType[*protocol.Error](err); !worded {
			err = protocol.Errorf(protocol.ExitHost, "cannot open the state in %s: %v", h.workspace.StateDir(), err).
				WithHint("%s keeps it elsewhere", locate.EnvStateDir)
		}
		return nil, err
	}
	if h.spawned {
		_ = debug.SetCrashOutput(opened.logFile.file, debug.CrashOptions{}) // only a trace would be lost
	}
	h.update(func() { h.state = opened })
	return opened, nil
}

// uprooted reports whether the workspace was deleted or moved since s was opened.
func (h *host) uprooted(s *state) bool {
	now, err := os.Stat(h.workspace.Root)
	return err != nil || !os.SameFile(now, s.root)
}

// giveUp ends the runs of a state that is no longer the workspace's, and closes it.
// The caller holds opening.
func (h *host) giveUp(s *state) {
	why := turn.Interrupted("the workspace's database was deleted or replaced during the run")
	if h.uprooted(s) {
		why = turn.Interrupted("the workspace was deleted or moved during the run")
	}
	h.update(func() { h.state = nil })
	h.interruptRuns(why)
	h.update(func() {
		clear(h.sessions)
		for c := range h.clients {
			go c.feed.abandon(s.bus)
		}
	})
	s.close()
}

// releaseIfUprooted frees the state of a moved workspace for the host of its new place.
func (h *host) releaseIfUprooted() {
	h.opening.Lock()
	defer h.opening.Unlock()
	h.mu.Lock()
	current := h.state
	h.mu.Unlock()
	if current != nil && h.uprooted(current) {
		h.giveUp(current)
	}
}

// closeLeftovers closes what failed runs left open, once nothing is at work. If the
// store still fails, the next request tries again.
func (h *host) closeLeftovers(s *state) {
	if !s.unsettled.Load() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.runs)+len(h.chores) == 0 {
		s.unsettled.Store(errors.Join(s.ledger.Recover(), s.closeOpenRuns("the run's outcome could not be stored")) != nil)
	}
}

func (h *host) closeState() {
	h.opening.Lock()
	defer h.opening.Unlock()
	var current *state
	h.update(func() { current, h.state = h.state, nil })
	if current != nil {
		current.close()
	}
}

func openState(workspace locate.Workspace) (_ *state, err error) {
	dir := workspace.StateDir()
	if err := prepareFolder(workspace); err != nil {
		return nil, err
	}
	s := &state{lock: flock.New(filepath.Join(dir, locate.LockName)), snapshots: snapshot.Open(workspace.Root, filepath.Join(dir, locate.SnapshotFolder))}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.root, err = os.Stat(workspace.Root); err != nil {
		return nil, err
	}
	// The host of the place that the workspace was moved from lets go when it next tends.
	ctx, cancel := context.WithTimeout(context.Background(), 3*tendEvery)
	defer cancel()
	if locked, err := s.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil && ctx.Err() == nil {
		return nil, err
	} else if !locked {
		return nil, protocol.Errorf(protocol.ExitHost, "a host that cannot be reached from here is using %s", dir).
			WithHint(`run "codepapr host stop" as the user, and in the container, that started it`)
	}
	if s.logFile, err = openLog(dir); err != nil {
		return nil, err
	}
	s.log = slog.New(slog.NewTextHandler(s.logFile, nil))
	if s.store, err = store.Open(filepath.Join(dir, locate.DatabaseName)); err != nil {
		return nil, err
	}
	if s.bus, err = bus.Open(s.store); err != nil {
		return nil, err
	}
	s.ledger = ledger.Open(s.store, s.snapshots)
	if err := s.ledger.Recover(); err != nil {
		s.log.Error("recording what an interrupted run changed", "error", err)
	}
	s.runtime = turn.NewRuntime(workspace.Root, dir, s.store)
	s.runtime.Snapshots, s.runtime.Ledger = s.snapshots, s.ledger
	return s, s.closeOpenRuns("the host ended during the run")
}

// closeOpenRuns gives a closing record to each run that has none.
func (s *state) closeOpenRuns(why string) error {
	if err := s.store.InterruptSurfaces(); err != nil {
		return err
	}
	open, err := s.store.OpenRuns()
	if err != nil {
		return err
	}
	closing := turn.Interrupted("%s", why).Closing()
	for _, row := range open {
		if _, err := s.bus.Finish(&row, closing.Status, bareRecord(&row, closing)); err != nil {
			return fmt.Errorf("cannot close an interrupted run: %w", err)
		}
	}
	return nil
}

func (s *state) close() {
	s.snapshots.Close()
	if s.runtime != nil {
		s.runtime.Close()
	}
	if s.store != nil {
		if err := s.store.Close(); err != nil {
			s.log.Error("closing the database", "error", err)
		}
	}
	if s.logFile != nil {
		_ = s.logFile.file.Close()
	}
	_ = s.lock.Close()
}
