package ignore

import (
	"io/fs"
	"os"
)

// A handle is an open folder, which no link can lead out of.
type handle struct{ root *os.Root }

func openRoot(path string) (handle, error) {
	root, err := os.OpenRoot(path)
	return handle{root}, err
}

func (h handle) openFolder(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	return handle{root}, err
}

func (h handle) list(most int) ([]fs.DirEntry, error) {
	dir, err := h.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(most)
}

func (h handle) close() { _ = h.root.Close() }

// Lstat describes the entry called name.
func (f *Folder) Lstat(name string) (Stat, error) {
	info, err := f.handle.root.Lstat(name)
	if err != nil {
		return Stat{}, err
	}
	return Stat{Mode: info.Mode(), Size: info.Size(), Mtime: info.ModTime().UnixNano()}, nil
}

// Readlink returns the target of the link called name.
func (f *Folder) Readlink(name string) (string, error) { return f.handle.root.Readlink(name) }

// Open opens the regular file called name.
func (f *Folder) Open(name string) (File, error) { return f.handle.root.Open(name) }

// OpenFile is Open for a caller that needs an *os.File.
func (f *Folder) OpenFile(name string) (*os.File, error) { return f.handle.root.Open(name) }
