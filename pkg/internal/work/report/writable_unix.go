//go:build unix

package report

import "golang.org/x/sys/unix"

// writable says why no file could be made in a folder.
func writable(folder string) error { return unix.Access(folder, unix.W_OK|unix.X_OK) }
