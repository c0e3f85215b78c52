package goal

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/codepapr/codepapr/pkg/internal/locate"
)

// subject is what one pass of a verification judges.
type subject struct {
	// repo is nil where the change is not known or not needed.
	repo    *repository
	changes []change
	staged  bool
	index   []indexEntry
	// leaveCopy is set while the run works on a copy of what is staged.
	leaveCopy func()
}

// openSubject reads the change from the repository at top, if there is one,
// and readies the tree for the checks. The subject must be closed.
func (j *Job) openSubject(ctx context.Context, top string) (_ *subject, err error) {
	s := &subject{staged: j.Spec.Staged}
	if top == "" {
		return s, nil
	}
	if s.repo, err = openRepository(ctx, j.Run, top); err != nil {
		return nil, err
	}
	own := within(j.ownFiles())
	if s.staged {
		err = s.stage(ctx, j, own)
	}
	if err == nil {
		err = s.readChange(ctx, j, own)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *subject) stage(ctx context.Context, j *Job, own func(string) bool) (err error) {
	if s.index, err = s.repo.index(ctx); err != nil {
		return err
	}
	if equal, err := s.repo.treeEquals(ctx, s.index, own); equal || err != nil {
		return err
	}
	s.leaveCopy, err = s.repo.moveToCopy(ctx, j, s.index)
	return err
}

func (s *subject) readChange(ctx context.Context, j *Job, own func(string) bool) error {
	base, err := s.repo.base(ctx, j.Spec.Since)
	if err != nil {
		return err
	}
	leftOut := func(name string) bool { return own(filepath.Join(j.Run.Root, name)) || excluded(j.Spec.Exclude, name) }
	compared, changes, err := s.repo.changes(ctx, base, s.staged, leftOut)
	if err != nil {
		return err
	}
	s.changes, j.changed = changes, nil
	for _, c := range changes {
		j.changed = append(j.changed, c.path)
	}
	if j.Spec.Reports.Patch == "" {
		return nil
	}
	// Made now, the patch is of the tree that is about to be judged.
	patch, err := s.repo.patch(ctx, compared, j.changed)
	j.patch = func(w io.Writer) error {
		_, err := io.WriteString(w, patch)
		return err
	}
	return err
}

func (s *subject) close() {
	if s.leaveCopy != nil {
		s.leaveCopy()
	}
	if s.repo != nil {
		s.repo.close()
	}
}

// within returns a test of whether an absolute path is one of paths, or lies in one.
func within(paths []string) func(string) bool {
	for _, p := range paths {
		if resolved, err := filepath.EvalSymlinks(p); err == nil {
			paths = append(slices.Clip(paths), resolved)
		}
	}
	return func(file string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return locate.Holds(p, file) })
	}
}

// excluded reports whether a glob matches name, or a folder that holds it.
func excluded(globs []string, name string) bool {
	for name = path.Clean(name); name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), name) }) {
			return true
		}
	}
	return false
}
