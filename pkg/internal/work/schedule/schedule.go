// Package schedule decides when runs work: it queues them, cancels them, and
// keeps their sessions in memory. It does no I/O, and calls no Work while it
// holds its own mutex, so a slow commit in one session delays no other.
//
// A session has two locks. Its turn lock guards the conversation, is granted in
// the order of asking, and may be held for hours. Its state lock (see
// Scheduler.Lock) is held briefly, while a run's start or end is stored, so that
// the store and the scheduler always seem to agree on what is running.
package schedule

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
)

// maxLiveSessions is how many sessions stay in memory, unless more are busy.
const maxLiveSessions = 16

// ErrClosed refuses a run after Close.
var ErrClosed = errors.New("no more runs are accepted")

// Hooks tell a Scheduler's owner what happens. Both must be set.
type Hooks struct {
	// Ended is called after each run has left the scheduler.
	Ended func()
	// Panicked is called on the stack of a panic in Work. It returns the error
	// that the run ends with.
	Panicked func(runID string, value any) error
}

// Scheduler holds the runs of one workspace. It is safe for concurrent use.
type Scheduler struct {
	hooks Hooks

	mu sync.Mutex
	// changed is signalled when a state lock is released, a run leaves or a pause ends.
	changed  sync.Cond
	runs     []*Run // the oldest first
	goals    queue
	sessions map[string]*liveSession
	locked   map[string]bool
	lastRun  time.Time
	paused   bool
	closed   bool
}

// liveSession is a session that is held in memory.
type liveSession struct {
	turns        queue
	conversation turn.Session
	lastUse      time.Time
}

// New returns an empty Scheduler.
func New(hooks Hooks) *Scheduler {
	s := &Scheduler{hooks: hooks, sessions: map[string]*liveSession{}, locked: map[string]bool{}}
	s.changed.L = &s.mu
	return s
}

// Load says how busy a Scheduler is.
type Load struct {
	// Runs counts the runs that clients started. One whose end is being stored
	// no longer counts, since a client may have seen that end already.
	Runs int
	// Busy is set while anything is under way, maintenance included.
	Busy bool
	// Sessions counts those that are in memory.
	Sessions int
	// LastRun is when the latest of the clients' runs ended.
	LastRun time.Time
}

// Load returns the present load. It never waits.
func (s *Scheduler) Load() Load {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := s.where(func(r *Run) bool { return r.listed() && !r.closing })
	return Load{Runs: len(runs), Busy: len(s.runs) > 0, Sessions: len(s.sessions), LastRun: s.lastRun}
}

// WhileIdle calls do if nothing is under way, and starts no run until it returns.
func (s *Scheduler) WhileIdle(do func()) {
	s.mu.Lock()
	for s.paused || slices.ContainsFunc(s.runs, func(r *Run) bool { return r.closing }) {
		s.changed.Wait()
	}
	idle := len(s.runs) == 0
	s.paused = idle
	s.mu.Unlock()
	if idle {
		defer s.change(func() { s.paused = false })
		do()
	}
}

// Close refuses new runs, cancels all that there are, and returns once they have ended.
func (s *Scheduler) Close(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, r := range s.runs {
		r.cancel(cause)
	}
	for s.paused || len(s.runs) > 0 {
		s.changed.Wait()
	}
}

// change calls apply under mu, and wakes those who wait for a change.
func (s *Scheduler) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	s.changed.Broadcast()
}

// where returns the runs that match, the oldest first. The caller holds mu.
func (s *Scheduler) where(match func(*Run) bool) []*Run {
	return slices.DeleteFunc(slices.Clone(s.runs), func(r *Run) bool { return !match(r) })
}

// busy reports whether anything is under way in a session. The caller holds mu.
func (s *Scheduler) busy(sessionID string) bool {
	return slices.ContainsFunc(s.runs, func(r *Run) bool { return r.sessionID == sessionID })
}

// live returns the session called id, and notes its use. The caller holds mu.
func (s *Scheduler) live(id string) *liveSession {
	session := s.sessions[id]
	if session == nil {
		session = &liveSession{conversation: turn.Session{ID: id}}
		s.sessions[id] = session
	}
	session.lastUse = time.Now()
	return session
}

// evict drops the least recently used sessions that are over the limit and not
// busy. The caller holds mu.
func (s *Scheduler) evict() {
	for len(s.sessions) > maxLiveSessions {
		var oldest *liveSession
		for id, session := range s.sessions {
			if !s.busy(id) && (oldest == nil || session.lastUse.Before(oldest.lastUse)) {
				oldest = session
			}
		}
		if oldest == nil {
			return
		}
		delete(s.sessions, oldest.conversation.ID)
	}
}
