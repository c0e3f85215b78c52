//go:build full

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/codepapr/codepapr/protocol"
)

// target is a kind of call, during which a process is killed.
type target struct {
	name string
	// prepare returns the call's arguments.
	prepare func(session string) []string
	// takes is how long the call takes when it is left alone.
	takes                  time.Duration
	hostKills, clientKills int
}

// killer remembers what clients have printed, by sequence.
type killer struct {
	*torture
	printed map[int64]string
	// replayed is the sequence up to which the log was compared with that.
	replayed int64
	total    int
}

// TestTortureKills sends SIGKILL to the host or the client. The seed settles the
// call, the victim and the moment, as a share of the time that such a call takes.
func TestTortureKills(t *testing.T) {
	t.Parallel()
	k := &killer{torture: newTorture(t), printed: map[int64]string{}}
	targets, first := k.targets()
	for kills, misses := 0, 0; kills < *tortureKills; {
		target, session := targets[kills%len(targets)], fmt.Sprint("s", k.random.IntN(4))
		// A first start takes a new database, and the old one should grow long.
		if kills%50 == 5 || kills%50 == 6 {
			target = first
		}
		if k.strike(target, session, k.random.IntN(3) > 0) {
			kills++
		} else if misses++; misses > 20+3**tortureKills {
			t.Fatalf("%d calls ended before their kill", misses)
		}
		k.checkAfterKill(session)
	}
	k.checkEverything()
	for _, target := range append(targets, first) {
		t.Logf("%-11s %3d kills of the host, %3d of the client", target.name, target.hostKills, target.clientKills)
	}
	t.Logf("seed %d: all %d printed events replay", *tortureSeed, k.total)
}

func (k *killer) targets() (targets []*target, first *target) {
	confined := func(args ...string) []string {
		return append(args, "--sandbox", []string{level(), "landlock", "off"}[k.random.IntN(3)])
	}
	lingering := "sleep " + k.nap + " & "
	turn := &target{name: "turn", prepare: func(session string) []string { return confined("chat", "work", "-s", session) }}
	goal := &target{name: "goal", prepare: func(session string) []string {
		k.write("notes", "")
		return confined("goal", "write the notes", "-s", session, "--check", lingering+"test -s notes")
	}}
	compaction := &target{name: "compaction", prepare: func(session string) []string {
		k.note(k.run("chat", "work", "-s", session))
		return []string{"compact", "-s", session}
	}}
	start := &target{name: "host start", prepare: func(session string) []string {
		k.run("host", "stop")
		return []string{"chat", "talk", "-s", session}
	}}
	first = &target{name: "first start", prepare: func(session string) []string {
		k.checkEverything()
		k.check(os.RemoveAll(filepath.Join(k.dir, ".CodePapr")))
		k.printed, k.replayed = map[int64]string{}, 0
		return []string{"chat", "work", "-s", session}
	}}
	staged := &target{name: "verify", prepare: func(session string) []string {
		return confined("verify", "--staged", "-s", session, "--check", lingering+"true")
	}}
	k.note(k.run("chat", "work", "-s", "s0"))
	targets = []*target{turn, goal, compaction, start, staged}
	for _, target := range targets {
		args, began := target.prepare("s0"), time.Now()
		k.note(k.run(args...))
		target.takes = time.Since(began)
	}
	first.takes = 2 * start.takes
	return targets, first
}

// strike reports whether the victim was killed while the call lasted.
func (k *killer) strike(target *target, session string, host bool) (hit bool) {
	args := target.prepare(session)
	c, began := k.start(k.command(args...)), time.Now()
	select {
	case <-c.ended:
		target.takes = time.Since(began)
	case <-time.After(time.Duration(k.random.Float64() * float64(target.takes))):
		target.takes += target.takes / 8 // or it could only ever shrink
		if hit = host && k.killHost(c); hit {
			target.hostKills++
		} else if !host {
			_ = c.Process.Kill() // its exit code tells
		}
	}
	code := k.finish(c)
	if code == -1 && !host {
		hit = true
		target.clientKills++
	} else if code != 0 && (!hit || code != protocol.ExitHost) {
		k.Fatalf("%q exits %d:\n%s%s", args, code, &c.stdout, &c.stderr)
	}
	k.note(c.stdout.String())
	return hit
}

// killHost waits for a host if c has yet to start one.
func (k *killer) killHost(c *call) bool {
	for {
		hosts := k.processes(" host serve ")
		select {
		case <-c.ended:
			return false
		default:
		}
		if len(hosts) > 0 {
			return syscall.Kill(hosts[0].pid, syscall.SIGKILL) == nil
		}
	}
}

// note keeps the events in a client's output. A kill may have cut the last line.
func (k *killer) note(output string) {
	for line := range strings.SplitSeq(output, "\n") {
		sequence := gjson.Get(line, "sequence").Int()
		if sequence == 0 || !gjson.Valid(line) {
			continue
		}
		if earlier, taken := k.printed[sequence]; taken {
			k.Fatalf("one sequence was printed twice:\n%s\n%s", earlier, line)
		}
		k.printed[sequence] = line
		k.total++
	}
}

func (k *killer) checkAfterKill(session string) {
	k.awaitNoProcess(k.nap)
	k.note(k.run("chat", "talk", "-s", session))
	k.checkReplay(k.replayed)
	k.expect("integrity_check", k.query("PRAGMA integrity_check"), "ok")
	k.eventually(func() string {
		return k.query(`SELECT coalesce(group_concat(id), '') FROM (SELECT 'an open run: ' || id AS id FROM runs WHERE closing IS NULL
			UNION SELECT 'an open compaction in ' || session_id FROM context_surfaces WHERE status = 'started')`)
	})
}

// checkReplay wants the log to have no gap, and all that was printed in it, byte for byte.
func (k *killer) checkReplay(after int64) {
	k.replayed = after
	for line := range strings.SplitSeq(k.run("events", "--after", fmt.Sprint(after)), "\n") {
		k.replayed++
		if printed, ok := k.printed[k.replayed]; gjson.Get(line, "sequence").Int() != k.replayed || ok && printed != line {
			k.Fatalf("event %d replays as\n%s\nand was printed as\n%s", k.replayed, line, printed)
		}
	}
	for sequence, line := range k.printed {
		if sequence > k.replayed {
			k.Fatalf("this event does not replay: %s", line)
		}
	}
}

func (k *killer) checkEverything() {
	for session := range strings.FieldsSeq(k.run("session", "list", "--get", "sessionId")) {
		k.note(k.run("chat", "look", "-s", session))
	}
	k.note(k.run("verify", "--staged", "--check", "true")) // clears up after one that was killed
	k.checkReplay(0)
	ran, err := os.ReadFile(filepath.Join(k.dir, "ran"))
	k.check(err)
	if ids := slices.Sorted(strings.FieldsSeq(string(ran))); len(ids) != len(slices.Compact(ids)) {
		k.Errorf("a call was run twice:\n%s", ran)
	}
	k.checkNothingLeft()
}
