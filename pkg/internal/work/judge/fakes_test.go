package judge

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/pkg/internal/work/judge/junit"
	"github.com/codepapr/codepapr/pkg/internal/work/judge/steering"
	"github.com/codepapr/codepapr/protocol"
)

// files is a tree in memory.
type files map[string]string

// fake is a subject, its shell, a verifier and an observer. Its checks are functions.
type fake struct {
	start, files, seen files
	tracked            []string
	checks             map[string]func(files) (output string, exitCode int)
	verify             func(files) bool
	guard              Guard
	// ignored files are seen by the checks in the tree, and by no copy.
	ignored files
	heldOut files

	ran, briefs, phases, copied []string
}

func newFake(checks map[string]func(files) (string, int)) *fake {
	return &fake{start: files{}, files: files{}, checks: checks, verify: func(files) bool { return true }}
}

func (f *fake) judge(t *testing.T, objective string, given protocol.Criteria) *Judge {
	t.Helper()
	criteria, err := NewCriteria(objective, given)
	if err != nil {
		t.Fatal(err)
	}
	criteria.Verifier = objective != ""
	return &Judge{Criteria: criteria, Subject: f, Verifier: f, Observer: f}
}

func checks(commands ...string) (criteria protocol.Criteria) {
	for _, command := range commands {
		criteria.Checks = append(criteria.Checks, protocol.Check{Command: command})
	}
	return criteria
}

func differing(a, b files) (paths []string) {
	for _, path := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		if a[path] != b[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (f *fake) Check(ctx context.Context, run func(Guard) error) ([]string, error) {
	f.seen = maps.Clone(f.files)
	written := f.Mark()
	if err := run(f.guard); err != nil {
		return nil, err
	}
	err := f.Look(ctx)
	return written(), err
}

func (f *fake) Look(context.Context) error {
	f.seen = maps.Clone(f.files)
	return nil
}

func (f *fake) Mark() func() []string {
	marked := f.seen
	return func() []string { return differing(marked, f.seen) }
}

func (f *fake) Changes() (changes []Change, known bool) {
	for _, path := range differing(f.start, f.seen) {
		changes = append(changes, Change{Path: path, Added: f.start[path] == "", Diff: func(context.Context) (string, error) { return path + ": " + f.seen[path] + "\n", nil }})
	}
	return changes, true
}

func (f *fake) Untracked(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(f.tracked, path) })
}

func (f *fake) Shell() Shell       { return f }
func (f *fake) Tree() *tree.Tree   { return new(tree.Tree) }
func (f *fake) Withheld() []string { return nil }
func (f *fake) Close()             {}

func (f *fake) Run(_ context.Context, c shell.Command) (shell.Result, error) {
	f.ran = append(f.ran, c.Script)
	maps.Copy(f.files, f.ignored)
	output, code := f.checks[c.Script](f.files)
	maps.DeleteFunc(f.files, func(path, _ string) bool { return f.ignored[path] != "" })
	_, err := io.Copy(c.Watch, strings.NewReader(output))
	return shell.Result{ExitCode: code, Output: output}, err
}

func (f *fake) Verify(_ context.Context, _ *tree.Tree, brief string) (*protocol.Verdict, error) {
	f.briefs = append(f.briefs, brief)
	return &protocol.Verdict{Met: f.verify(f.files), Reason: "Because."}, nil
}

func (f *fake) VerifyPart(ctx context.Context, t *tree.Tree, brief string) (*protocol.Verdict, error) {
	return f.Verify(ctx, t, brief)
}

func (f *fake) VerifierRoom() int                  { return 0 }
func (f *fake) Enter(phase string)                 { f.phases = append(f.phases, phase) }
func (f *fake) CheckFinished(protocol.CheckResult) {}

func (f *fake) ProofStarted(string)          {}
func (f *fake) ProofFinished(protocol.Proof) {}

func (f *fake) Doubts(context.Context) []protocol.Doubt {
	return NewDoubt(protocol.DoubtIgnoredWritten, "%s", differing(nil, f.ignored))
}

func (f *fake) Rule(commands []string) steering.Rule {
	return steering.NewRule(steering.Checks{Commands: commands, Root: "/ws", Dir: "/ws"}, func(string) []byte { return nil })
}

func (f *fake) State(context.Context) (string, error) { return fmt.Sprint(f.files, f.ignored), nil }
func (f *fake) Copies() Copies                        { return f }
func (f *fake) LeftOut() []string                     { return differing(nil, f.ignored) }
func (f *fake) Caveat() string                        { return "" }

func (f *fake) HadFolder(string) bool { return true }

func (f *fake) Read(path string) (before, after []byte) {
	return []byte(f.start[path]), []byte(f.files[path])
}

// Try takes a check's output for its JUnit report.
func (f *fake) Try(_ context.Context, c Criteria, v Variant) (trial Trial, _ error) {
	f.copied = append(f.copied, v.Name)
	copied := maps.Clone(f.start)
	for _, path := range v.Paths {
		copied[path] = f.files[path]
	}
	for path, content := range v.Files {
		copied[path] = string(content)
	}
	if v.Hidden {
		maps.Copy(copied, f.heldOut)
	}
	for range max(v.Runs, 1) {
		output, code := f.checks[c.checks[0].command](copied)
		trial.Runs = append(trial.Runs, []protocol.CheckResult{{Command: c.checks[0].command, ExitCode: code, Passed: code == 0, Output: output}})
		trial.Tests = junit.Report{}
		trial.ReportErr = trial.Tests.Read(strings.NewReader(output))
	}
	return trial, nil
}
