package snapshot

import (
	"slices"
	"testing"
)

func TestRevealHasOnlyWhatGitWouldNowCommit(t *testing.T) {
	p := newProject(t)
	p.git("init", "-q")
	p.write(".gitignore", "*.log\nlib/\nbuild/\n")
	p.touch("code", "lib/old")
	baseline := p.baseline(Scope{Exclude: []string{"lib/excluded"}})

	p.write(".gitignore", "*.log\nbuild/\n")
	p.touch("new", "lib/excluded", "build/committed", "build/loose", "forced.log", "loose.log", "nested/inner.log",
		"node_modules/forced", "node_modules/loose", "__pycache__/a.pyc")
	p.git("init", "-q", "nested")
	p.git("add", "-f", "forced.log", "node_modules/forced", "__pycache__")
	revealed, err := p.Reveal(t.Context(), p.take(baseline), p.env, []string{"build/committed"})
	p.must(err)

	want := []string{"build/committed", "forced.log", "lib/old", "node_modules/forced"}
	if got := revealed.Files([]string{"**"}); !slices.Equal(got, want) {
		t.Errorf("revealed %q, want %q", got, want)
	}
}
