//go:build full

package sandbox_test

import (
	"slices"
	"testing"
	"time"

	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

// BenchmarkLimits compares the median time of a command that is given limits with that of one that is not.
func BenchmarkLimits(b *testing.B) {
	var supervisor sandbox.Supervisor
	defer supervisor.Close()
	limits := sandbox.OwnLimits()
	limits["fsize"] = protocol.Limit{Soft: 1 << 20, Hard: -1}
	var times [2][]time.Duration
	for b.Loop() {
		for i, limits := range []protocol.Limits{nil, limits} {
			began := time.Now()
			if _, err := supervisor.Run(b.Context(), sandbox.Command{Path: "/bin/sh", Args: []string{"-c", ":"}, Dir: "/", Limits: limits}); err != nil {
				b.Fatal(err)
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	median := func(all []time.Duration) float64 { return float64(slices.Sorted(slices.Values(all))[len(all)/2]) }
	b.ReportMetric(median(times[1])/median(times[0]), "x-without")
	b.ReportMetric((median(times[1])-median(times[0]))/1e3, "µs-more")
}
