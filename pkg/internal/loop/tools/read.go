package tools

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/picture"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
)

//go:embed read.md
var readDescription string

const (
	defaultReadLines = 2000
	// readNoteSize is the room kept for the notes that follow the text.
	readNoteSize = 300
)

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" doc:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" doc:"Number of lines"`
}

// Read returns the tool that shows lines of a text file.
func Read(env *Env) Tool {
	s := spec{name: "read", description: readDescription, readOnly: true}
	s.traits = Traits{Inspects: true, takesPaths: true}
	return define(s, func(ctx context.Context, args readArgs) (agent.Result, error) {
		if args.Offset < 0 || args.Limit < 0 {
			return agent.Result{}, errors.New("offset and limit cannot be negative")
		}
		if namesImage(args.Path) {
			return readImage(env, args.Path)
		}
		first := max(args.Offset, 1)
		excerpt, err := env.Files.Read(ctx, args.Path, workspace.Range{
			First: first, Count: cmp.Or(args.Limit, defaultReadLines), MaxBytes: maxOutput - readNoteSize,
		})
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return agent.Result{}, fmt.Errorf("%w%s", err, nearestFolder(ctx, env, args.Path))
		case err != nil:
			return agent.Result{}, err
		case excerpt.Text == "" && first == 1:
			return agent.Result{Text: "[the file is empty]"}, nil
		case excerpt.Last < first:
			return agent.Result{}, fmt.Errorf("offset %d is past the end: %s has %d lines", first, args.Path, excerpt.Last)
		}
		text := strings.ReplaceAll(excerpt.Text, "\r\n", "\n")
		if excerpt.Cut {
			text += fmt.Sprintf("\n[line %d is too long and was cut]\n", excerpt.Last)
		}
		if excerpt.More {
			text += fmt.Sprintf("[lines %d-%d shown; go on with offset %d]", first, excerpt.Last, excerpt.Last+1)
		}
		if env.Files.Unsaved(args.Path) {
			text += "\n[unsaved text from the user's editor; commands see the file on disk, which differs]"
		}
		return agent.Result{Text: text}, nil
	})
}

func namesImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(name)))
}

func readImage(env *Env, name string) (agent.Result, error) {
	file, err := env.Files.Open(name)
	if err != nil {
		return agent.Result{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, picture.MaxFileBytes+1))
	if err != nil {
		return agent.Result{}, err
	}
	if len(data) > picture.MaxFileBytes {
		return agent.Result{}, fmt.Errorf("%s is over %d MiB", name, picture.MaxFileBytes>>20)
	}
	image, err := picture.Prepare(data)
	if err != nil {
		return agent.Result{}, fmt.Errorf("%s %w", name, err)
	}
	return agent.Result{Text: "[the image " + printablePath(name) + "]", Images: []model.Image{image}}, nil
}
