//go:build unix

package e2e

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/codepapr/codepapr/pkg/internal/testing/testtools"
)

// cmdNeeds puts programs that .ci/install has installed first on the script's
// PATH, and fails when one is missing.
//
//	needs PROGRAM...
func cmdNeeds(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: needs PROGRAM...")
	}
	bin := filepath.Join(ts.Getenv("WORK"), "needed")
	ts.Check(os.MkdirAll(bin, 0o755))
	for _, name := range args {
		path, err := testtools.Find(name)
		ts.Check(err)
		ts.Check(os.Symlink(path, filepath.Join(bin, name)))
	}
	ts.Setenv("PATH", bin+":"+ts.Getenv("PATH"))
}
