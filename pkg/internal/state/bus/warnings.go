package bus

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Bounds of the warnings that are kept for a closing record. The log has them all, whole.
const (
	maxWarnings     = 100
	maxWarningBytes = 4 << 10
)

// warnings holds the messages of one run's warnings, each of them once.
type warnings struct {
	mu      sync.Mutex
	kept    []string
	dropped int
}

func (w *warnings) add(message string) {
	if len(message) > maxWarningBytes {
		message = strings.ToValidUTF8(message[:maxWarningBytes], "") + "…"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case slices.Contains(w.kept, message):
	case len(w.kept) < maxWarnings:
		w.kept = append(w.kept, message)
	default:
		w.dropped++
	}
}

// Warnings returns what any agent of the run has warned of. Past the bound, a last entry counts the rest.
func (s *Stream) Warnings() []string {
	w := s.warnings
	w.mu.Lock()
	defer w.mu.Unlock()
	all := append([]string{}, w.kept...)
	if w.dropped > 0 {
		all = append(all, fmt.Sprintf("and %d more warnings, which are in the run's events", w.dropped))
	}
	return all
}
