package locate

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const homeVariable = "USERPROFILE"

// RuntimeDir returns the folder of this user's sockets and locks, which
// inherits the owner-only access of the user's profile.
func RuntimeDir() (string, error) {
	base, err := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, 0)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, "codepapr", "run")
	return dir, os.MkdirAll(dir, 0o700)
}

// ownerOf is not needed on Windows, where files inherit their folder's permissions.
func ownerOf(fs.FileInfo) ownership { return ownership{} }
