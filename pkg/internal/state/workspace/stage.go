package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
)

// staged is a file's next content, waiting beside it under a temporary name.
type staged struct {
	dir        *os.Root
	temp, base string
}

// stage writes text beside path, which has no links in it. The caller must
// release the result.
func (f *Files) stage(path, text string) (*staged, error) {
	segments := strings.Split(path, "/")
	dir, err := f.makeFolders(segments[:len(segments)-1])
	if err != nil {
		return nil, err
	}
	s := &staged{dir: dir, temp: ".codepapr-" + rand.Text() + ".tmp", base: segments[len(segments)-1]}
	if err := s.fill(text, 0o666&^f.umask); err != nil {
		s.release()
		return nil, err
	}
	if f.watcher != nil {
		f.watcher(filepath.Join(f.Root(), path))
	}
	// Only a buffer that equals the file gets here, and it would hide the write.
	f.overlays.remove(func(o overlay) bool { return o.path == filepath.Join(f.Root(), path) })
	return s, nil
}

// fill writes the temporary file, with the mode and owner of the file that it
// will replace, or with mode when there is none.
func (s *staged) fill(text string, mode fs.FileMode) error {
	old, err := s.dir.Lstat(s.base)
	exists := err == nil
	if exists {
		if err := checkRegular(old); err != nil {
			return err
		}
		// A rename would succeed where the user asked for no writes.
		if mode = old.Mode(); mode&0o222 == 0 {
			return errors.New("is read-only")
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := s.dir.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if exists {
		keepOwner(file, old)
	} else {
		locate.InheritOwner(s.dir, s.temp)
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Chmod(mode)
	}
	return errors.Join(err, file.Close())
}

func (s *staged) commit() error { return s.dir.Rename(s.temp, s.base) }

func (s *staged) release() {
	_ = s.dir.Remove(s.temp) // already gone after a commit
	_ = s.dir.Close()
}

// makeFolders opens the folder that segments name, creating what is missing.
func (f *Files) makeFolders(segments []string) (*os.Root, error) {
	dir, err := f.root.OpenRoot(".")
	if err != nil {
		return nil, err
	}
	for _, segment := range segments {
		next, err := f.enter(dir, segment)
		_ = dir.Close()
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

// enter opens a folder of parent, creating it if need be. It refuses a link,
// which can only have appeared since the path was judged: os.Root would follow
// one that stays inside the workspace, into .git for instance.
func (f *Files) enter(parent *os.Root, name string) (*os.Root, error) {
	err := parent.Mkdir(name, 0o700)
	created := err == nil
	if !created && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, errors.New(name + " is not a folder")
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, err := dir.Stat(".")
	if err == nil && !os.SameFile(seen, opened) {
		err = errors.New(name + " was replaced during the write")
	}
	if err == nil && created {
		locate.InheritOwner(parent, name)
		// Mkdir applies the host's umask, not the caller's.
		err = dir.Chmod(".", fs.ModePerm&^f.umask|opened.Mode()&fs.ModeSetgid)
	}
	if err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}
