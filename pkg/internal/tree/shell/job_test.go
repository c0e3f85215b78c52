//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func start(t *testing.T, s *Shell, script string) *Job {
	t.Helper()
	job, err := s.Start(Command{Script: script})
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestJobsAreBounded(t *testing.T) {
	s := open(t, false)
	for range maxRunningJobs {
		start(t, s, "sleep 60")
	}
	if _, err := s.Start(Command{Script: "true"}); err == nil || !strings.Contains(err.Error(), "stop one") {
		t.Fatalf("got %v", err)
	}
	s.Jobs()[1].Stop()
	for range maxJobs {
		<-start(t, s, "true").ended
	}
	if jobs := s.Jobs(); len(jobs) != maxJobs || jobs[0].ID != 1 || jobs[0].Status() != "running" || jobs[1].ID != 3 {
		t.Errorf("%d jobs, from %d and %d", len(jobs), jobs[0].ID, jobs[1].ID)
	}
}

func TestJobLosesNoOutputBetweenReads(t *testing.T) {
	s := open(t, false)
	job := start(t, s, "(for i in {1..3000}; do echo $i; done) & exit 4")
	var got strings.Builder
	for ended := false; !ended; got.WriteString(job.Take()) {
		ended = job.hasEnded()
	}
	if got.String() != run(t, s, "seq 3000").Output || job.Status() != "exit code 4" {
		t.Errorf("%s after %d bytes", job.Status(), got.Len())
	}
}

func TestNoSpillThroughALinkedStateFolder(t *testing.T) {
	base := t.TempDir()
	if err := os.Mkdir(filepath.Join(base, "other"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("other", filepath.Join(base, "state")); err != nil {
		t.Fatal(err)
	}
	note := newSpill(filepath.Join(base, "state", "spill")).finish()
	if made, _ := os.ReadDir(filepath.Join(base, "other")); len(made) > 0 || !strings.Contains(note, "is a link") {
		t.Errorf("%s; made %v", note, made)
	}
}
