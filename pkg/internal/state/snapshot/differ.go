package snapshot

import (
	"crypto/sha1" //nolint:gosec // git names blobs by it
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// submoduleMode marks an Entry that stands for a submodule's commit. No snapshot holds one.
const submoduleMode = fs.ModeIrregular

// submodulePrefix starts the line that stands for a submodule in a patch.
const submodulePrefix = "Subproject commit "

// A Differ writes changes as git does. Besides the entries of snapshots it takes
// its own, which stand for what git holds in a file's place.
type Differ struct {
	// SHA256 is set for a repository that names its objects by that hash.
	SHA256 bool

	store *Store
	blobs map[hash][]byte
}

// Differ returns a new Differ for the store's snapshots.
func (s *Store) Differ() *Differ { return &Differ{store: s, blobs: map[hash][]byte{}} }

// Patch is Differ.Patch for the files as they are on disk.
func (s *Store) Patch(w io.Writer, changes []Change) (omitted []string, err error) {
	return s.Differ().Patch(w, changes)
}

// Diff is Differ.Diff for a file as it is on disk.
func (s *Store) Diff(c Change) (string, error) { return s.Differ().Diff(c) }

// Blob returns e with other content.
func (d *Differ) Blob(e Entry, content []byte) Entry {
	e.hash, e.Size = hashOf(content), int64(len(content))
	d.blobs[e.hash] = content
	return e
}

// Submodule returns the entry of a submodule at a commit.
func (d *Differ) Submodule(commit string) Entry {
	return d.Blob(Entry{Mode: submoduleMode}, []byte(submodulePrefix+commit+"\n"))
}

// SameContent reports whether two files have the same bytes.
func (e Entry) SameContent(other Entry) bool { return e.hash == other.hash }

// ObjectID returns git's name for a kept entry.
func (d *Differ) ObjectID(e Entry) (string, error) {
	content, err := d.read(e)
	return d.objectID(e, content), err
}

func (d *Differ) objectID(e Entry, content []byte) string {
	digest := sha1.New() //nolint:gosec // git names blobs by it
	if d.SHA256 {
		digest = sha256.New()
	}
	switch {
	case !e.Exists():
		return strings.Repeat("00", digest.Size())
	case e.Mode == submoduleMode:
		return strings.TrimSpace(string(content[len(submodulePrefix):]))
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00%s", len(content), content)
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func (d *Differ) contents(c Change) (before, after []byte, err error) {
	if before, err = d.read(c.Before); err == nil {
		after, err = d.read(c.After)
	}
	return before, after, err
}

func (d *Differ) read(e Entry) ([]byte, error) {
	if content, isOwn := d.blobs[e.hash]; isOwn || !e.Exists() {
		return content, nil
	}
	return d.store.Read(e)
}
