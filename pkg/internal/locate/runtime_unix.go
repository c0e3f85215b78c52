//go:build unix

package locate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/codepapr/codepapr/protocol"
)

const homeVariable = "HOME"

// RuntimeDir returns the folder of this user's sockets and locks. It ignores
// XDG_RUNTIME_DIR and TMPDIR, in which cron, a hook and a login shell differ.
func RuntimeDir() (string, error) {
	dir := fmt.Sprintf("/tmp/codepapr-%d", os.Geteuid())
	return dir, ensurePrivate(dir)
}

func ownerOf(info fs.FileInfo) ownership {
	stat := info.Sys().(*syscall.Stat_t)
	return ownership{user: int(stat.Uid), group: int(stat.Gid), links: int(stat.Nlink)}
}

func ensurePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return protocol.Errorf(protocol.ExitHost, "cannot make the folder for the host's socket: %v", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || ownerOf(info).user != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return protocol.Errorf(protocol.ExitHost, "%s is not a folder that you alone can use", dir).
			WithHint("remove it, and codepapr makes it again with mode 0700")
	}
	return nil
}
