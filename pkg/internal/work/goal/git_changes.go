package goal

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
)

// comparison is the arguments with which git diff shows the change.
type comparison string

// base returns the object that the change starts from: HEAD, or where HEAD and
// since parted, so that what since has gained meanwhile is not shown as deleted.
func (r *repository) base(ctx context.Context, since string) (string, error) {
	const resolve = git + "rev-parse -q --verify "
	script := resolve + "HEAD || " + git + "hash-object -t tree /dev/null"
	if since != "" {
		script = "id=$(" + resolve + "--end-of-options " + quote(since) + ") && " +
			"{ " + git + `merge-base "$id" HEAD || ` + resolve + `"$id^{tree}"; } || true`
	}
	id, err := r.output(ctx, script)
	// For "^main", rev-parse answers with "^" and an id.
	if id = strings.TrimSpace(id); err == nil && (id == "" || id[0] == '^') {
		return "", refusal("a shallow clone may have to fetch it first", "--since: git knows no revision %q", report.Shorten(since, 200))
	}
	return id, err
}

// changes returns the files that differ from base, in the index or else in the
// tree, where untracked files count too.
func (r *repository) changes(ctx context.Context, base string, staged bool, leftOut func(path string) bool) (comparison, []change, error) {
	var changes []change
	compared := comparison("--relative " + quote(base) + " -- ")
	if staged {
		compared = "--cached " + compared
	} else {
		nested, err := r.trackNewFiles(ctx, leftOut)
		if err != nil {
			return "", nil, err
		}
		for _, path := range nested {
			changes = append(changes, change{path: path, diff: func() (string, error) {
				return fmt.Sprintf("%q is a new git repository, whose files are not shown.\n", path), nil
			}})
		}
	}
	paths, err := r.differing(ctx, string(compared))
	for _, path := range slices.DeleteFunc(paths, leftOut) {
		changes = append(changes, change{path: path, diff: func() (string, error) {
			return r.output(ctx, gitDiff+"-U3 "+string(compared)+quote(path))
		}})
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.path, b.path) })
	return compared, changes, err
}

// differing returns the paths that git diff shows. Unlike --name-only,
// --numstat leaves out a file that was only touched.
func (r *repository) differing(ctx context.Context, arguments string) ([]string, error) {
	entries, err := r.list(ctx, gitDiff+"--numstat -z "+arguments)
	var paths []string
	for _, entry := range entries {
		if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 {
			paths = append(paths, fields[2])
		}
	}
	return paths, err
}

// trackNewFiles enters the untracked files in the private index, so that git
// diff shows them. Unlike "git add -N" it writes no object. It returns the
// nested repositories, which it cannot enter.
func (r *repository) trackNewFiles(ctx context.Context, leftOut func(string) bool) (nested []string, err error) {
	untracked, err := r.list(ctx, git+"ls-files -z --others --exclude-standard")
	if untracked = slices.DeleteFunc(untracked, leftOut); err != nil || len(untracked) == 0 {
		return nil, err
	}
	empty, err := r.output(ctx, git+"hash-object --no-filters /dev/null")
	if err != nil {
		return nil, err
	}
	var entries []string
	for _, path := range untracked {
		if folder, ok := strings.CutSuffix(path, "/"); ok {
			nested = append(nested, folder)
		} else {
			entries = append(entries, "100644 "+strings.TrimSpace(empty)+"\t"+r.fromTop(path))
		}
	}
	input, err := r.input(entries)
	if err == nil {
		_, err = r.output(ctx, r.atTop(git+"update-index -z --index-info"+input))
	}
	return nested, err
}

// fromTop turns a path of the workspace into one of the repository.
func (r *repository) fromTop(path string) string {
	prefix, _ := locate.Below(r.top, r.root)
	return filepath.ToSlash(filepath.Join(prefix, path))
}

// patch returns the change to paths, for git apply.
func (r *repository) patch(ctx context.Context, compared comparison, paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	input, err := r.input(paths)
	if err != nil {
		return "", err
	}
	patch, err := r.output(ctx, "xargs -0 "+gitDiff+"-U3 --binary "+string(compared)+input)
	if len(patch) == maxGitOutput {
		return "", refusal("leave large files out with --exclude", "the patch is over the limit of %d MiB", maxGitOutput>>20)
	}
	return patch, err
}
