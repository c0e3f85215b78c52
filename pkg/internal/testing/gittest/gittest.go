// Package gittest gives a test a project folder in which it can run real git.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/codepapr/codepapr/protocol"
)

// T is the part of testing.TB that a property test has too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Project is a folder with a home folder of its own beside it. Its methods fail the test on an error.
type Project struct {
	T          T
	Root, Home string
}

// New makes an empty project in the folder base.
func New(t T, base string) Project {
	p := Project{T: t}
	base, err := filepath.EvalSymlinks(base)
	p.Must(err)
	p.Root, p.Home = filepath.Join(base, "project"), filepath.Join(base, "home")
	p.Must(os.Mkdir(p.Root, 0o755))
	return p
}

// Must fails the test if err is set.
func (p Project) Must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatalf("%v", err)
	}
}

// Env is an environment in which git reads none of the machine's settings.
func (p Project) Env() protocol.Env {
	return protocol.Env{"HOME=" + p.Home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
}

// Write writes a file, with the folders above it. A relative name starts at Root.
func (p Project) Write(name, text string) {
	p.T.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.Root, name)
	}
	p.Must(os.MkdirAll(filepath.Dir(name), 0o755))
	p.Must(os.WriteFile(name, []byte(text), 0o644))
}

// Touch writes files whose content does not matter.
func (p Project) Touch(names ...string) {
	p.T.Helper()
	for _, name := range names {
		p.Write(name, "x")
	}
}

// Git runs git in Root, and returns its standard output.
func (p Project) Git(args ...string) string {
	p.T.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = p.Root, p.Env()
	out, err := cmd.Output()
	if err != nil {
		p.T.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}
