package host

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go lets garbage grow as large as the live heap. The host allows
// garbageBytes of it, or minGarbagePercent of a heap for which that is more.
const (
	garbageBytes      = 32 << 20
	minGarbagePercent = 20
)

// paceCollector sets the collector's target, now and after each collection. percent is the target in force.
func paceCollector(percent int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	wanted := int(min(max(100*garbageBytes/(live[0].Value.Uint64()+1), minGarbagePercent), 100))
	if wanted != percent {
		debug.SetGCPercent(wanted)
	}
	// The next collection frees this object.
	runtime.AddCleanup(new([32]byte), paceCollector, wanted)
}
