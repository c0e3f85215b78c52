package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codepapr/codepapr/pkg/client"
	"github.com/codepapr/codepapr/protocol"
)

// fill makes so many empty files in a folder.
func (r *rig) fill(folder string, files int) {
	for i := range files {
		r.write(fmt.Sprintf("%s/%06d", folder, i), "")
	}
}

// hugeFile has a thousand numbered lines, and then a hole up to 2 GB.
func (r *rig) hugeFile() protocol.ReadParams {
	var lines strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&lines, "line %d %s\n", i+1, strings.Repeat(".", 200))
	}
	r.write("huge.log", lines.String())
	r.check(os.Truncate(filepath.Join(r.dir, "huge.log"), 2<<30))
	return protocol.ReadParams{Path: "huge.log", StartLine: 11, EndLine: 20}
}

func TestWorkspaceMethodsKeepToTheirBudgets(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fill("many", 4_100)
	r.fill("few/ignored", 1)
	r.write("few/.gitignore", "ignored\n")
	r.write("few/deep/binary", "a\x00b")
	c := r.connect(client.Options{})

	list, err := c.ListFiles(r.context(), protocol.ListParams{})
	if r.check(err); !list.Truncated || len(list.Entries) > 4_000 {
		t.Errorf("got %d entries, truncated: %v", len(list.Entries), list.Truncated)
	}
	r.until("a listing ends within its time", func() bool {
		list, err = c.ListFiles(r.context(), protocol.ListParams{Path: "few"})
		return err != nil || !list.Truncated
	})
	r.expect("entries", fmt.Sprint(list.Entries, err), "[{few/.gitignore file} {few/deep folder} {few/deep/binary file}] <nil>")

	ten := r.hugeFile()
	read, err := c.ReadFile(r.context(), ten)
	if r.check(err); !strings.HasPrefix(read.Text, "line 11 ") || strings.Count(read.Text, "\n") != 10 || read.Truncated {
		t.Errorf("got %+v", read)
	}
	ten.MaxBytes = 500
	if read, err = c.ReadFile(r.context(), ten); err != nil || !read.Truncated || read.EndLine != 12 {
		t.Errorf("got %+v, %v", read, err)
	}
	for _, path := range []string{"few/deep/binary", "../home/.gitconfig", "few", "missing"} {
		if _, err := c.ReadFile(r.context(), protocol.ReadParams{Path: path}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("reading %s: %v", path, err)
		}
	}
}

// BenchmarkWorkspace lists 100,000 files and reads ten lines of 2 GB, and
// reports how far that raises the host's peak memory.
func BenchmarkWorkspace(b *testing.B) {
	r := newRig(b)
	r.fill("many", 100_000)
	ten := r.hugeFile()
	c := r.connect(client.Options{})
	before := r.hostMegabytes(peak)
	var listing, reading time.Duration
	for b.Loop() {
		started := time.Now()
		_, err := c.ListFiles(b.Context(), protocol.ListParams{})
		r.check(err)
		listed := time.Now()
		_, err = c.ReadFile(b.Context(), ten)
		r.check(err)
		listing, reading = max(listing, listed.Sub(started)), max(reading, time.Since(listed))
	}
	b.ReportMetric(listing.Seconds()*1000, "slowest-list-ms")
	b.ReportMetric(reading.Seconds()*1000, "slowest-read-ms")
	b.ReportMetric(r.hostMegabytes(peak)/before, "peak/quiet")
}

// BenchmarkStuckReader compares turns that a subscriber does not read with turns that nobody follows.
func BenchmarkStuckReader(b *testing.B) {
	measure := func(stuck bool) (seconds, megabytes float64) {
		r := newRig(b)
		r.replies(fmt.Sprintf(`{"text":%q,"repeat":-1}`, strings.Repeat("long ", 100_000)))
		if w := r.dial(); stuck {
			w.call(protocol.MethodSubscribe, `{}`)
		}
		started := time.Now()
		for range 100 {
			r.run("chat", "go", "--get", "status")
		}
		return time.Since(started).Seconds(), r.hostMegabytes(peak)
	}
	for b.Loop() {
		aloneTime, aloneMemory := measure(false)
		stuckTime, stuckMemory := measure(true)
		b.ReportMetric(stuckTime/aloneTime, "time/alone")
		b.ReportMetric(stuckMemory/aloneMemory, "peak/alone")
	}
}
