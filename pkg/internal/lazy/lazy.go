// Package lazy keeps work out of the start of a process, which every call pays for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles source on its first call.
func Regexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
