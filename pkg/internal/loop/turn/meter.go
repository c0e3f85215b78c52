package turn

import (
	"slices"
	"sync"

	"github.com/codepapr/codepapr/protocol"
)

// denials lists the calls that were refused in a run, over all its agents.
type denials struct {
	mu   sync.Mutex
	list []protocol.Denial
}

func (d *denials) add(denial protocol.Denial) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.list = append(d.list, denial)
}

func (d *denials) all() []protocol.Denial {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.list)
}

// Mark is a moment in a run. The zero Mark is its start.
type Mark struct{ replies, denials int }

// Mark returns the present moment.
func (r *Run) Mark() Mark { return Mark{r.router.Replies(), len(r.denials.all())} }

// Closing returns the closing fields of the part of the run since a mark.
func (r *Run) Closing(ending *Ending, since Mark) protocol.Closing {
	closing := ending.Closing()
	closing.Usage = r.router.Usage(since.replies)
	closing.Denied = append(closing.Denied, r.denials.all()[since.denials:]...)
	return closing
}
