package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// BenchmarkOverhead times "chat" against a model that takes no time, with the
// default sandbox and the store on. Its yardstick is "codepapr --version" and,
// when $CODEPAPR_BASELINE names one, another build that does the same work by turns.
func BenchmarkOverhead(b *testing.B) {
	var commands []string
	for i := range 50 {
		commands = append(commands, fmt.Sprintf(`{"calls":[{"name":"bash","input":{"command":"echo %d"}}]}`, i))
	}
	for _, work := range []struct {
		name    string
		warm    bool
		replies []string
	}{
		{"one prompt", false, []string{saysDone}},
		{"one prompt, host running", true, []string{saysDone}},
		{"50 commands", false, append(commands, saysDone)},
		{"20,000 pieces", false, []string{fmt.Sprintf(`{"text":%q,"pieces":20000}`, strings.Repeat("word ", 20_000))}},
	} {
		b.Run(work.name, func(b *testing.B) {
			builds := []*rig{newRig(b)}
			if baseline := os.Getenv("CODEPAPR_BASELINE"); baseline != "" {
				builds = append(builds, newRig(b))
				builds[1].binary = baseline
			}
			chats := make([][]float64, len(builds))
			var starts []float64
			for round := 0; b.Loop(); round++ {
				for i := range builds {
					next := (round + i) % len(builds) // each build goes first equally often
					r := builds[next]
					if r.replies(work.replies...); !work.warm {
						r.run("host", "stop")
					}
					chats[next] = append(chats[next], timed(func() { r.run("chat", "go") }))
				}
				starts = append(starts, timed(func() { builds[0].run("--version") }))
			}
			b.ReportMetric(median(chats[0])*1e9, "ns/op")
			b.ReportMetric(median(chats[0])/median(starts), "chat/version")
			b.ReportMetric(builds[0].hostMegabytes(peak), "host-MB")
			if len(builds) > 1 {
				b.ReportMetric(median(chats[0])/median(chats[1]), "time/baseline")
				b.ReportMetric(builds[0].hostMegabytes(peak)/builds[1].hostMegabytes(peak), "peak/baseline")
			}
		})
	}
}

func TestFirstRequestIsSmall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(saysDone, saysDone)
	r.run("chat", "go")
	r.run("chat", "go", "--tools", "minimal")
	for i, limit := range []int{7 << 10, 3_500} {
		size := len(r.server.Requests()[i].Body)
		if t.Logf("%d bytes", size); size > limit {
			t.Errorf("that is over %d", limit)
		}
	}
}
