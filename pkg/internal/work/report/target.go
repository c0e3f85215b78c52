package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/protocol"
)

// target is the place of one report. The host is not confined, and commands
// run between openTarget and write, so write follows no link.
type target struct {
	path  string
	umask fs.FileMode
	// top is the highest folder from which the way to path can be opened.
	top *os.Root
	// existing is the file that was there at first. It is written in place,
	// since it may be a mount, or be in a folder that is not ours.
	existing *os.File
	appends  bool
	// inWorkspace says that what root creates goes to its folder's owner, who could not replace it otherwise.
	inWorkspace bool
}

func openTarget(name string, caller protocol.Caller) (*target, error) {
	dir, err := filepath.EvalSymlinks(caller.Dir)
	if err != nil {
		return nil, err
	}
	root := locate.Find(dir, caller.Env).Root
	path, err := resolve(name, dir, root)
	if err != nil {
		return nil, err
	}
	t := &target{path: path, umask: fs.FileMode(caller.Umask) & fs.ModePerm, inWorkspace: locate.Holds(root, path)}
	folder := filepath.Dir(path)
	switch info, statErr := os.Lstat(path); {
	case errors.Is(statErr, fs.ErrNotExist):
		for missing(folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
		err = writable(folder)
	case statErr != nil:
		err = statErr
	case info.IsDir():
		err = errors.New("it is a folder")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	default:
		t.existing, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err == nil {
		t.top, err = openTop(folder)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func openTop(folder string) (*os.Root, error) {
	root, err := os.OpenRoot(folder)
	if parent := filepath.Dir(folder); err == nil && parent != folder {
		if higher, err := openTop(parent); err == nil {
			_ = root.Close() // only read
			return higher, nil
		}
	}
	return root, err
}

// is reports whether path names the file that was there at first.
func (t *target) is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && t.holds(info)
}

func (t *target) holds(info fs.FileInfo) bool {
	if t.existing == nil {
		return false
	}
	held, err := t.existing.Stat()
	return err == nil && os.SameFile(held, info)
}

func (t *target) collides(other *target) bool {
	return locate.Holds(t.path, other.path) || locate.Holds(other.path, t.path) || t.is(other.path)
}

func (t *target) write(render func(io.Writer) error) (err error) {
	folder, err := t.openFolder(filepath.Dir(t.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	file, name := t.existing, filepath.Base(t.path)
	if info, statErr := folder.Lstat(name); statErr != nil || !t.holds(info) {
		if file, err = t.create(folder, name); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
	} else if !t.appends {
		if err := file.Truncate(0); err != nil {
			return err
		}
	}
	start, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if start > 0 {
		_, _ = buffered.WriteString("\n\n") // Flush reports a failure
	}
	if err = render(buffered); err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		_ = file.Truncate(start) // half a patch could apply
	}
	return err
}

// create puts a new file in place of whatever has the name.
func (t *target) create(folder *os.Root, name string) (*os.File, error) {
	if err := folder.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		t.inheritOwner(folder, name)
		_ = file.Chmod(0o666 &^ t.umask) // some file systems have no modes
	}
	return file, err
}

func (t *target) inheritOwner(folder *os.Root, name string) {
	if t.inWorkspace {
		locate.InheritOwner(folder, name)
	}
}

// openFolder opens a folder below top, and makes it if it is missing.
func (t *target) openFolder(path string) (*os.Root, error) {
	if path == t.top.Name() {
		return t.top.OpenRoot(".")
	}
	parent, err := t.openFolder(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(path)
	made := missing(path)
	if made {
		if err := parent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	swapped := fmt.Errorf("a link or a file took the place of the folder %q", path)
	seen, err := parent.Lstat(name)
	if err != nil || !seen.IsDir() {
		return nil, swapped
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(seen, opened) {
		_ = folder.Close() // only read
		return nil, swapped
	}
	if made {
		t.inheritOwner(parent, name)
		_ = folder.Chmod(".", fs.ModePerm&^t.umask|seen.Mode()&fs.ModeSetgid) // some file systems have no modes
	}
	return folder, nil
}

func (t *target) close() {
	if t.existing != nil {
		_ = t.existing.Close() // its writes have reported their failures
	}
	if t.top != nil {
		_ = t.top.Close() // only read
	}
}
