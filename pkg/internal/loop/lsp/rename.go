package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
)

const maxRenamedFiles = 500

// Renamed says what a rename has changed.
type Renamed struct {
	// Old is the word at the spot, if there is one.
	Old string
	// Files were changed. Others were not, and hold Old as a word: it may mean
	// something else there, or the server may have missed them. Both lead to each
	// file from the caller's folder.
	Files, Others []string
}

// Rename gives the name at spot a new one, in all the files that use it or in none.
func (c *Client) Rename(ctx context.Context, spot Spot, newName string) (renamed Renamed, err error) {
	err = c.searchSpot(ctx, spot, func(ctx context.Context, v *visit, params documentParams) error {
		params.NewName = newName
		edits, err := v.renameEdits(ctx, params)
		if err != nil {
			return err
		}
		renamed.Old = v.texts[v.path].wordAt(*params.Position)
		for path := range v.mentions(ctx, renamed.Old) {
			if edits[path] == nil {
				renamed.Others = append(renamed.Others, c.nameOf(path))
			}
		}
		slices.Sort(renamed.Others)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return c.Files.Update(func(batch *workspace.Batch) error {
			for _, path := range slices.Sorted(maps.Keys(edits)) {
				name := c.nameOf(path)
				draft, err := batch.Draft(name)
				if err != nil {
					return err
				}
				// An editor's buffer leaves out the file's byte order mark.
				t := newText(draft.Text)
				if t.sent != v.texts[path].sent {
					return fmt.Errorf("%s has changed since %s read it", name, v.name)
				}
				if draft.Text, err = t.apply(edits[path]); err != nil {
					return err
				}
				renamed.Files = append(renamed.Files, name)
			}
			return nil
		})
	})
	if err != nil {
		return Renamed{}, fmt.Errorf("no file was changed: %w", err)
	}
	return renamed, nil
}

// renameEdits returns edits by path. An edit is sure to match our text only if its document is open, so it
// opens the other affected files and asks again.
func (v *visit) renameEdits(ctx context.Context, params documentParams) (map[string][]textEdit, error) {
	for {
		var answer workspaceEdit
		if err := v.call(ctx, "textDocument/rename", params, &answer); err != nil {
			return nil, err
		}
		edits, err := answer.byPath()
		switch {
		case err != nil:
			return nil, err
		case len(edits) == 0:
			return nil, errors.New("there is nothing to rename at that spot")
		case len(edits) > maxRenamedFiles:
			return nil, fmt.Errorf("%d files would change, and the limit is %d", len(edits), maxRenamedFiles)
		}
		certain := true
		for path := range edits {
			if v.texts[path] != nil {
				continue
			}
			if v.texts[path], err = readText(v.client.Files, path); err != nil {
				return nil, err
			}
			v.open(path, v.texts[path])
			certain = false
		}
		if certain {
			return edits, nil
		}
	}
}

func (e workspaceEdit) byPath() (map[string][]textEdit, error) {
	edits := map[string][]textEdit{}
	for _, change := range e.DocumentChanges {
		if change.Kind != "" {
			return nil, fmt.Errorf("the server wants to %.20s a file, which rename does not do", change.Kind)
		}
		path := pathOf(change.TextDocument.URI)
		edits[path] = append(edits[path], change.Edits...)
	}
	if len(edits) == 0 {
		for uri, changes := range e.Changes {
			edits[pathOf(uri)] = changes
		}
	}
	return edits, nil
}

// apply returns the file's bytes after edits, whose ranges all refer to t.
func (t *text) apply(edits []textEdit) (string, error) {
	slices.SortStableFunc(edits, func(a, b textEdit) int { return a.Range.Start.compare(b.Range.Start) })
	var result strings.Builder
	done := 0
	for _, edit := range slices.Compact(edits) {
		start, end := t.offset(edit.Range.Start), t.offset(edit.Range.End)
		if start < done || end < start {
			return "", errors.New("the server's edits overlap")
		}
		result.WriteString(t.exact[done:start] + edit.NewText)
		done = end
	}
	return result.String() + t.exact[done:], nil
}
