package shell

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// panicRelay carries a panic from a background goroutine, where it would end
// the host, to a caller, where it fails one run.
type panicRelay struct{ caught atomic.Pointer[string] }

// catch must be deferred. It keeps the first panic, with its stack.
func (r *panicRelay) catch() {
	if fault := recover(); fault != nil {
		r.caught.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", fault, debug.Stack())))
	}
}

// raise panics, once, with what was caught.
func (r *panicRelay) raise() {
	if fault := r.caught.Swap(nil); fault != nil {
		panic(*fault)
	}
}
