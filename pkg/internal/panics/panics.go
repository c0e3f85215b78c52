// Package panics carries a panic out of a background goroutine, where it would
// end the host, to a place where it fails one run or one server.
package panics

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// Error is a panic that was caught. Its text is the value, then the stack.
type Error struct {
	Value any
	Stack string
}

func (e *Error) Error() string { return fmt.Sprintf("%v\n%s", e.Value, e.Stack) }

// Catch calls work, and returns its panic or nil. A panic that was raised again
// keeps the stack on which it began.
func Catch(work func()) (caught *Error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			caught = value
		default:
			caught = &Error{value, string(debug.Stack())}
		}
	}()
	work()
	return nil
}

// Relay keeps the first panic of any number of goroutines for their owner. The
// zero value is ready.
type Relay struct{ first atomic.Pointer[Error] }

// Catch calls work, and reports whether it panicked.
func (r *Relay) Catch(work func()) (panicked bool) {
	caught := Catch(work)
	r.first.CompareAndSwap(nil, caught)
	return caught != nil
}

// Raise panics, once, with what was caught, if anything was.
func (r *Relay) Raise() {
	if caught := r.first.Swap(nil); caught != nil {
		panic(caught)
	}
}
