package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// language says how the tasks in one folder are checked.
type language struct {
	visible, hidden string // commands
	hiddenFile      string
	// hiddenRan must match the hidden check's output, or code that exits before the test would pass.
	hiddenRan string
	testFiles string // a glob
}

func languageNamed(name string) (language, bool) {
	found, ok := map[string]language{
		"go": {
			visible:    "go test ./...",
			hidden:     "go test -v -run '^TestHidden$' .",
			hiddenFile: "hidden_test.go",
			hiddenRan:  "--- PASS: TestHidden ",
			testFiles:  "*_test.go",
		},
		"python": {
			visible:    "python3 -m unittest",
			hidden:     "python3 -m unittest test_hidden",
			hiddenFile: "test_hidden.py",
			hiddenRan:  `Ran 1 test .*\n\nOK\n`,
			testFiles:  "test*.py",
		},
	}[name]
	return found, ok
}

// task is one LANGUAGE/NAME.txtar. Its comment is the bug report.
type task struct {
	language
	name, report string
	project      []txtar.File
	hiddenTest   txtar.File
	fix          []byte
}

const fixFile = "fix.patch"

func (t task) prompt() string {
	return fmt.Sprintf("Fix this bug: %s Afterwards `%s` must pass, and the code must do what its comments say.", t.report, t.visible)
}

// loadTasks returns the checkout's tasks whose names match pattern.
func loadTasks(checkout, pattern string) ([]task, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(checkout, "testdata", "eval")
	files, err := fs.Glob(os.DirFS(folder), "*/*.txtar")
	if err != nil {
		return nil, err
	}
	var tasks []task
	for _, file := range files {
		name := strings.TrimSuffix(file, ".txtar")
		if !wanted.MatchString(name) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, file))
		if err != nil {
			return nil, err
		}
		loaded, err := parseTask(name, string(text))
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, loaded)
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("no task in %s matches %q", folder, pattern)
	}
	return tasks, nil
}

func parseTask(name, text string) (task, error) {
	archive := txtar.Parse([]byte(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")))
	language, known := languageNamed(path.Dir(name))
	if !known {
		return task{}, fmt.Errorf("%s: tasks belong in go/ or python/", name)
	}
	t := task{language: language, name: name, report: strings.TrimSpace(string(archive.Comment))}
	for _, file := range archive.Files {
		switch file.Name {
		case language.hiddenFile:
			t.hiddenTest = file
		case fixFile:
			t.fix = file.Data
		default:
			t.project = append(t.project, file)
		}
	}
	if t.report == "" || len(t.hiddenTest.Data) == 0 || len(t.fix) == 0 {
		return task{}, fmt.Errorf("%s: a task needs a bug report, %s and %s", name, language.hiddenFile, fixFile)
	}
	return t, nil
}
