package project

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/secret"
	"github.com/codepapr/codepapr/protocol"
)

const (
	maxLogBytes   = 1 << 20
	maxEntryBytes = 64 << 10
)

// faultLog is the file for the host's own faults. It starts again when it is full.
type faultLog struct {
	workspace locate.Workspace
	file      *os.File
}

func openLog(w locate.Workspace) (*faultLog, error) {
	file, err := w.OpenStateFile(locate.LogName, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	log := &faultLog{w, file}
	log.makeRoom(0) // the runtime writes a crash straight to the file
	return log, nil
}

func (l *faultLog) makeRoom(size int) {
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(size) > maxLogBytes {
		// Windows cannot truncate a file that is open for appending. An entry matters more than the bound.
		if file, err := l.workspace.OpenStateFile(locate.LogName, os.O_WRONLY); err == nil {
			_, _ = file.Truncate(0), file.Close()
		}
	}
}

// Write takes one entry. The slog handler makes one call at a time.
func (l *faultLog) Write(entry []byte) (int, error) {
	kept := []byte(secret.New().Text(string(entry)))
	if len(kept) > maxEntryBytes {
		kept = append(kept[:maxEntryBytes:maxEntryBytes], '\n')
	}
	l.makeRoom(len(kept))
	_, err := l.file.Write(kept)
	return len(entry), err
}

// Contain returns work's error, or one that stands for its panic, which it logs.
func (f *Folder) Contain(what string, work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = f.reportPanic(what, value)
		}
	}()
	return work()
}

// reportPanic is called on the stack of the panic.
func (f *Folder) reportPanic(what string, value any) error {
	log, place := slog.Default(), "the host's standard error"
	if s := f.current.Load(); s != nil {
		log, place = s.log, filepath.Join(f.Workspace.StateDir(), locate.LogName)
		s.needsRepair.Store(true)
	}
	log.Error("a panic in "+cmp.Or(what, "a session's maintenance"), "stack", string(debug.Stack()), "panic", value)
	return protocol.Errorf(protocol.ExitHost, "codepapr has a bug, which is described in %s: %s", place, titleOf(fmt.Sprint(value)))
}
