package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
)

// maxDraftSize bounds a file that is held in memory to be edited.
const maxDraftSize = 32 << 20

// writing keeps the runs of one host from losing each other's edits.
var writing sync.Mutex

// Write replaces the file at name, or creates it and its folders, in one step:
// a reader sees the old text or the new. A file keeps its mode, and a symbolic
// link is written through.
func (f *Files) Write(name, text string) error {
	writing.Lock()
	defer writing.Unlock()
	path, err := f.resolveWritable(name)
	if err != nil {
		return err
	}
	return f.replace(path, name, text)
}

func (f *Files) replace(path, name, text string) error {
	s, err := f.stage(path, text)
	if err != nil {
		return describe(name, err)
	}
	defer s.release()
	if err := s.commit(); err != nil {
		return describe(name, err)
	}
	return nil
}

// Batch holds the files that one Update changes.
type Batch struct {
	files  *Files
	drafts []*Draft
}

// Draft is a file being edited.
type Draft struct {
	// Text starts as the file's exact bytes.
	Text string

	name, path, original string
	info                 fs.FileInfo
}

// Update calls change, then writes every draft that it altered, as Write
// does: all of them, or none.
func (f *Files) Update(change func(*Batch) error) error {
	writing.Lock()
	defer writing.Unlock()
	batch := &Batch{files: f}
	if err := change(batch); err != nil {
		return err
	}
	var (
		altered []*Draft
		ready   []*staged
	)
	defer func() {
		for _, s := range ready {
			s.release()
		}
	}()
	for _, draft := range batch.drafts {
		if draft.Text == draft.original {
			continue
		}
		s, err := f.stage(draft.path, draft.Text)
		if err != nil {
			return describe(draft.name, err)
		}
		altered, ready = append(altered, draft), append(ready, s)
	}
	for i, s := range ready {
		if err := s.commit(); err != nil {
			return errors.Join(describe(altered[i].name, err), f.restore(altered[:i]))
		}
	}
	return nil
}

func (f *Files) restore(drafts []*Draft) error {
	var errs []error
	for _, draft := range drafts {
		if err := f.replace(draft.path, draft.name, draft.original); err != nil {
			errs = append(errs, fmt.Errorf("changed and not put back: %w", err))
		}
	}
	return errors.Join(errs...)
}

// Draft loads an existing text file. All names of one file give the same draft.
func (b *Batch) Draft(name string) (*Draft, error) {
	path, err := b.files.resolveWritable(name)
	if err != nil {
		return nil, err
	}
	file, err := openRegular(b.files.root, path, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, describe(name, err)
	}
	for _, draft := range b.drafts {
		if draft.path == path || strings.EqualFold(draft.path, path) && os.SameFile(draft.info, info) {
			return draft, nil
		}
	}
	if info.Size() > maxDraftSize {
		return nil, fmt.Errorf("%s: is too large to edit (over %d MiB)", name, maxDraftSize>>20)
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, describe(name, err)
	}
	if UTF16(data) != nil {
		return nil, describe(name, errUTF16)
	}
	text := string(data)
	if strings.ContainsRune(text, 0) {
		return nil, describe(name, ErrBinary)
	}
	draft := &Draft{Text: text, name: name, path: path, original: text, info: info}
	b.drafts = append(b.drafts, draft)
	return draft, nil
}
