package goal

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/scratch"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

// maxGitOutput bounds what is kept of one git command's output.
const maxGitOutput = 256 << 20

// git starts no hook or monitor, and keeps an index whole and in one file.
// gitDiff gives one format, whatever the user's settings.
const (
	git = "git --no-optional-locks --literal-pathspecs -c core.fsmonitor=false -c core.hooksPath=/dev/null " +
		"-c core.splitIndex=false -c core.ignoreStat=false -c diff.autoRefreshIndex=false -c diff.relative=false "
	gitDiff = git + "diff --no-ext-diff --no-textconv --no-color --no-renames --submodule=short --ignore-submodules=dirty " +
		"--src-prefix=a/ --dst-prefix=b/ "
)

// repository reads the user's git repository through a private copy of its
// index. Git runs as the worker's commands do, since the repository decides
// what it starts.
type repository struct {
	shell *shell.Shell
	// root is the workspace, which lies in top, the working tree.
	root, top string
	// scratch is a temporary folder that git may write in.
	scratch       string
	removeScratch func()
	// hookIndex is the index that git named to its hook, if any.
	hookIndex string
}

// workingTree returns the top of the git working tree that holds dir, or "".
func workingTree(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return dir
	}
	if parent := filepath.Dir(dir); parent != dir {
		return workingTree(parent)
	}
	return ""
}

// openRepository returns a repository that must be closed.
func openRepository(ctx context.Context, run *turn.Run, top string) (*repository, error) {
	dir, remove, err := scratchFolder(run.Caller.Env.Get("TMPDIR"), top)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	config := run.Tree.ShellConfig()
	config.Policy.Writable = append(slices.Clip(config.Policy.Writable), dir)
	r := &repository{
		shell: shell.New(config), root: run.Root, top: top, scratch: dir, removeScratch: remove,
		hookIndex: run.Caller.Env.Get("GIT_INDEX_FILE"),
	}
	// By the index's own time git knows the files whose times prove nothing.
	if _, err := r.output(ctx, r.atUserIndex(`test ! -e "$index" || cp -p -- "$index" "$GIT_INDEX_FILE"`)); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// scratchFolder makes a folder in parent, unless that would be in the tree.
func scratchFolder(parent, top string) (dir string, remove func(), err error) {
	resolved, err := filepath.EvalSymlinks(parent)
	if err != nil || locate.Holds(top, resolved) || !filepath.IsAbs(resolved) {
		if resolved, err = filepath.EvalSymlinks(os.TempDir()); err != nil {
			return "", nil, err
		}
	}
	return scratch.Make(resolved, "codepapr-verify-")
}

func (r *repository) close() {
	r.shell.Close()
	r.removeScratch()
}

// atUserIndex makes script run at the top, with the user's own index in $index.
func (r *repository) atUserIndex(script string) string {
	find := "index=" + quote(r.hookIndex)
	if r.hookIndex == "" {
		find = "index=$(unset GIT_INDEX_FILE; " + git + "rev-parse --git-path index)"
	}
	return r.atTop(find + " && { " + script + "; }")
}

func (r *repository) atTop(script string) string { return "cd " + quote(r.top) + " && " + script }

// list returns the entries that a script ends with NUL.
func (r *repository) list(ctx context.Context, script string) ([]string, error) {
	out, err := r.output(ctx, script)
	if err == nil && len(out) == maxGitOutput {
		err = fmt.Errorf("git lists more than %d MiB of paths", maxGitOutput>>20)
	}
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// input saves entries, each ended with NUL, and returns the redirection that reads them.
func (r *repository) input(entries []string) (string, error) {
	file, err := os.CreateTemp(r.scratch, "input")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if len(entries) > 0 {
		_, err = file.WriteString(strings.Join(entries, "\x00") + "\x00")
	}
	return " < " + quote(file.Name()), err
}

// output returns a script's standard output.
func (r *repository) output(ctx context.Context, script string) (string, error) {
	var out boundedBuffer
	err := r.run(ctx, script, &out)
	return out.String(), err
}

// run sends a script's standard output to out. A failure runs it again for its message.
func (r *repository) run(ctx context.Context, script string, out io.Writer) error {
	script = "unset GIT_DIFF_OPTS; export GIT_INDEX_FILE=" + quote(filepath.Join(r.scratch, "index")) + "; " + script
	ran, err := r.shell.Run(ctx, shell.Command{Script: "exec 2>/dev/null; " + script, Dir: r.root, Watch: out})
	if err != nil || ran.ExitCode == 0 {
		return err
	}
	if ran, err = r.shell.Run(ctx, shell.Command{Script: "exec >/dev/null; " + script, Dir: r.root}); err != nil {
		return err
	}
	message, _, _ := strings.Cut(ran.Output, "\n")
	return fmt.Errorf("git cannot read the repository: %s", message)
}

type boundedBuffer struct{ strings.Builder }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.Builder.Write(data[:min(len(data), maxGitOutput-b.Len())])
	return len(data), nil
}

// quote makes text one word to a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
