package fit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
	"github.com/codepapr/codepapr/protocol"
)

const testLimit = 96 << 10

func cutTo[T any](t *testing.T, value T) (shorter T) {
	t.Helper()
	encoded, err := protocol.Marshal(value)
	if err == nil {
		encoded = record(encoded, testLimit)
		err = json.Unmarshal(encoded, &shorter)
	}
	if err != nil || len(encoded) > testLimit {
		t.Fatalf("%d bytes: %v", len(encoded), err)
	}
	return shorter
}

func TestLongListsKeepTheirStartAndTheirCount(t *testing.T) {
	paths := append([]string{strings.Repeat("long/", 800)}, slices.Repeat([]string{"some/path"}, 19_999)...)
	whole := protocol.GoalFinished{Changed: paths, RolledBack: paths[:10_000], Text: "Done.", Closing: protocol.Closing{
		ExitCode: 1, Denied: make([]protocol.Denial, 5_000), Cut: protocol.Cut{"diffstat": 7},
	}}
	got := cutTo(t, whole)
	if want := (protocol.Cut{"changed": 20_000, "rolledBack": 10_000, "denied": 5_000, "diffstat": 7}); !maps.Equal(got.Cut, want) {
		t.Errorf("cut is %v", got.Cut)
	}
	if len(got.Changed) < 1_000 || !slices.Equal(got.Changed, paths[:len(got.Changed)]) || got.ExitCode != 1 || got.Text != "Done." {
		t.Errorf("%d paths, exit code %d, text %q", len(got.Changed), got.ExitCode, got.Text)
	}
}

func TestEveryCheckStaysWithBothEndsOfItsOutput(t *testing.T) {
	checks := slices.Repeat([]protocol.CheckResult{{Command: "make", ExitCode: 2, Output: "start" + strings.Repeat("\x01é", 9_000) + "end"}}, 2)
	got := cutTo(t, protocol.GoalFinished{Checks: checks, Evidence: &protocol.Evidence{Before: checks, PatchSHA256: "digest"}})
	if len(got.Checks) != 2 || len(got.Evidence.Before) != 2 || got.Evidence.PatchSHA256 != "digest" {
		t.Fatalf("%d checks, evidence %.200v", len(got.Checks), got.Evidence)
	}
	for _, check := range slices.Concat(got.Checks, got.Evidence.Before) {
		if output := check.Output; check.ExitCode != 2 || !strings.HasPrefix(output, "start") || !strings.HasSuffix(output, "end") || !strings.Contains(output, "bytes left out") {
			t.Fatalf("got %+v", check)
		}
	}
}

func TestAnyInputOfAToolFits(t *testing.T) {
	long := strings.Repeat("1", 2*testLimit)
	for _, input := range []string{
		`{"text":"` + long + `"}`, `{"` + long + `":1}`, `{"number":` + long + `}`, `{` + strings.Repeat(`"a":1,`, testLimit) + `"b":2}`,
		strings.Repeat(`{"a":[`, 2_000) + `"` + long + `"` + strings.Repeat(`]}`, 2_000),
	} {
		got := cutTo(t, protocol.ToolEnd{Tool: "write", Input: json.RawMessage(input), OK: true, Output: "Wrote it."})
		if got.Cut["input"] != len(input) || got.Input[0] != '{' || got.Output != "Wrote it." || !got.OK {
			t.Errorf("%.30s: cut %v, output %q", input, got.Cut, got.Output)
		}
	}
}

func TestTheResultIsValidAndWithinTheLimit(t *testing.T) {
	proptest.Seed(t)
	var value func(t *rapid.T, depth int) any
	value = func(t *rapid.T, depth int) any {
		kind := rapid.IntRange(0, depth).Draw(t, "kind")
		if kind == 0 {
			return strings.Repeat(rapid.StringN(0, 3, -1).Draw(t, "text"), rapid.IntRange(0, 2_000).Draw(t, "times"))
		}
		if kind == 1 {
			return slices.Repeat([]any{value(t, depth-1)}, rapid.IntRange(0, 12).Draw(t, "entries"))
		}
		return map[string]any{"a": value(t, depth-1), "b": value(t, depth-1), "c": 1}
	}
	rapid.Check(t, func(t *rapid.T) {
		whole, _ := protocol.Marshal(map[string]any{"a": value(t, 3), "b": value(t, 3)})
		limit := rapid.IntRange(2*cutBytes, testLimit).Draw(t, "limit")
		if got := record(whole, limit); !json.Valid(got) || len(got) > limit || len(whole) <= limit && !slices.Equal(got, whole) {
			t.Fatalf("%d of %d bytes: %.300s", len(got), len(whole), got)
		}
	})
}
