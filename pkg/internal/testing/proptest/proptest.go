// Package proptest makes property tests repeatable.
package proptest

import (
	"flag"
	"testing"
)

// Seed fixes rapid's seed, unless -rapid.seed is given.
func Seed(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
}
