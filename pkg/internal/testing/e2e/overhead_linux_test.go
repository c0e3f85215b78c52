package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkOverhead times "chat" against a model that takes no time, with the
// default sandbox and the store on. Its yardstick is "codepapr --version".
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
			r := newRig(b)
			var chats, starts []float64
			for b.Loop() {
				if r.replies(work.replies...); !work.warm {
					r.run("host", "stop")
				}
				chats = append(chats, timed(func() { r.run("chat", "go") }))
				starts = append(starts, timed(func() { r.run("--version") }))
			}
			b.ReportMetric(median(chats)*1e9, "ns/op")
			b.ReportMetric(median(chats)/median(starts), "chat/version")
			b.ReportMetric(r.hostMegabytes(peak), "host-MB")
		})
	}
}

func TestFirstRequestIsSmall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.replies(saysDone, saysDone)
	r.run("chat", "go")
	r.run("chat", "go", "--tools", "minimal")
	for i, limit := range []int{10_000, 3_500} {
		size := len(r.server.Requests()[i].Body)
		if t.Logf("%d bytes", size); size > limit {
			t.Errorf("that is over %d", limit)
		}
	}
}
