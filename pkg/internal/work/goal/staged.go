package goal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
)

// listIndex prints "TAG MODE ID STAGE\tPATH" for each entry.
const listIndex = git + "ls-files -z -v --stage"

type indexEntry struct {
	line, tag, mode, path string
}

// index returns what was staged when the repository was opened.
func (r *repository) index(ctx context.Context) ([]indexEntry, error) {
	return r.readIndex(ctx, r.atTop(listIndex))
}

// restaged reports whether the user's index no longer holds entries.
func (r *repository) restaged(ctx context.Context, entries []indexEntry) (bool, error) {
	now, err := r.readIndex(ctx, r.atUserIndex(`GIT_INDEX_FILE="$index" `+listIndex))
	return !slices.Equal(now, entries), err
}

func (r *repository) readIndex(ctx context.Context, script string) ([]indexEntry, error) {
	lines, err := r.list(ctx, script)
	entries := make([]indexEntry, len(lines))
	for i, line := range lines {
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head)
		if len(fields) != 4 {
			return nil, fmt.Errorf("git lists the index in an unknown way: %q", report.Shorten(line, 200))
		}
		if fields[3] != "0" {
			return nil, refusal("resolve it, and stage the result", "--staged: %q has a merge conflict", name)
		}
		entries[i] = indexEntry{line: line[len(fields[0])+1:], tag: fields[0], mode: fields[1], path: name}
	}
	return entries, err
}

// treeEquals reports whether the whole working tree holds what is staged and
// nothing else, but for ignored files and those that own accepts.
func (r *repository) treeEquals(ctx context.Context, entries []indexEntry, own func(absolute string) bool) (bool, error) {
	for _, entry := range entries {
		// Git does not look at a file marked assume-unchanged or skip-worktree.
		// One that a sparse checkout lacks is no difference.
		if entry.tag != "H" {
			if _, err := os.Lstat(filepath.Join(r.top, entry.path)); err == nil || entry.tag != "S" {
				return false, nil
			}
		}
	}
	unstaged, err := r.differing(ctx, "--ignore-submodules=all")
	if err != nil || len(unstaged) > 0 {
		return false, err
	}
	untracked, err := r.list(ctx, r.atTop(git+"ls-files -z --others --exclude-standard"))
	return !slices.ContainsFunc(untracked, func(name string) bool { return !own(filepath.Join(r.top, name)) }), err
}

// checkOut writes what is staged to a temporary folder, and returns that. To
// git it is a linked worktree with an index of its own, of which the
// repository knows nothing.
func (r *repository) checkOut(ctx context.Context, entries []indexEntry) (string, error) {
	// A file added with "git add -N" is in the index, and in no commit.
	intended, err := r.differing(ctx, "--diff-filter=A")
	if err != nil {
		return "", err
	}
	var lines []string
	for _, entry := range entries {
		if !slices.Contains(intended, entry.path) {
			lines = append(lines, entry.line)
		}
	}
	input, err := r.input(lines)
	if err != nil {
		return "", err
	}
	copied := filepath.Join(r.scratch, "staged", filepath.Base(r.top))
	const whole = git + "-c core.sparseCheckout=false "
	_, err = r.output(ctx, r.atTop(strings.Join([]string{
		"copy=" + quote(copied),
		`mkdir -p "$copy/.git"`,
		git + `rev-parse --path-format=absolute --git-common-dir > "$copy/.git/commondir"`,
		"{ head=$(" + git + `symbolic-ref -q HEAD) && echo "ref: $head" || ` + git + `rev-parse HEAD; } > "$copy/.git/HEAD"`,
		`GIT_INDEX_FILE="$copy/.git/index"`,
		whole + "update-index -z --index-info" + input,
		whole + `--work-tree="$copy" checkout-index --all --force --index`,
	}, " && ")))
	return copied, err
}

// linkIn links into the copy what no commit holds and the checks may need:
// the ignored files, and the content of submodules.
func (r *repository) linkIn(ctx context.Context, copied *os.Root, entries []indexEntry) error {
	names, err := r.list(ctx, r.atTop(git+"ls-files -z --others --ignored --exclude-standard --directory"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.mode == "160000" {
			names = append(names, entry.path)
		}
	}
	for _, name := range names {
		if err := r.link(copied, path.Clean(name)); err != nil {
			return fmt.Errorf("cannot link %q into the staged copy: %w", name, err)
		}
	}
	return nil
}

// link makes name in the copy lead to the real one. Where the copy has a folder
// of that name, its entries are linked instead.
func (r *repository) link(copied *os.Root, name string) error {
	names := strings.Split(name, "/")
	if slices.Contains(names, ".git") || slices.Contains(names, locate.FolderName) {
		return nil
	}
	for i := 1; i < len(names); i++ {
		if info, err := copied.Lstat(path.Join(names[:i]...)); err == nil && !info.IsDir() {
			return nil // below a link that was made already, or a staged file
		}
	}
	original := filepath.Join(r.top, name)
	info, err := copied.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(copied.MkdirAll(path.Dir(name), 0o777), copied.Symlink(original, name))
	}
	if err != nil || !info.IsDir() {
		return err
	}
	inside, _ := os.ReadDir(original) // a submodule need not be checked out
	for _, entry := range inside {
		if err := r.link(copied, path.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// moveToCopy has the checks and the verifier work on a copy of what is staged,
// until back is called.
func (r *repository) moveToCopy(ctx context.Context, j *Job, entries []indexEntry) (back func(), err error) {
	top, err := r.checkOut(ctx, entries)
	if err != nil {
		return nil, err
	}
	copied, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	caller := j.Run.Caller
	dir, err := filepath.EvalSymlinks(caller.Dir)
	if err != nil {
		return nil, err
	}
	// Nothing need be staged in the caller's folder.
	dir, _ = locate.Below(r.top, dir)
	if err := copied.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := r.linkIn(ctx, copied, entries); err != nil {
		return nil, err
	}
	caller.Dir, caller.Env = filepath.Join(top, dir), slices.Clone(caller.Env)
	// A hook's variables must lead to the copy too.
	moved := map[string]string{"GIT_WORK_TREE": "", "GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index"}
	for i, variable := range caller.Env {
		name, _, _ := strings.Cut(variable, "=")
		if place, ok := moved[name]; ok {
			caller.Env[i] = name + "=" + filepath.Join(top, place)
		}
	}
	config := j.Run.Tree.Config
	config.Root, config.Caller = filepath.Join(top, r.fromTop(".")), caller
	config.Policy.Writable = append(slices.Clip(config.Policy.Writable), top)
	j.copy, err = tree.Open(config)
	return func() { j.copy.Close(); j.copy = nil }, err
}
