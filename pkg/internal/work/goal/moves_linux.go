package goal

import (
	"encoding/binary"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// watchMoves notices folders that are renamed, also when they are renamed back.
// Their times cannot tell: any file that a check makes in them changes those too.
// moved ends the watch, and must be called once.
func watchMoves(root string, folders []string) (moved func() []string, err error) {
	queue, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	// Closing waits some milliseconds for the kernel.
	end := func() { go func() { _ = unix.Close(queue) }() }
	watched := map[uint32]string{}
	for _, folder := range folders {
		id, err := unix.InotifyAddWatch(queue, filepath.Join(root, folder), unix.IN_MOVE_SELF|unix.IN_DONT_FOLLOW|unix.IN_ONESHOT)
		if err != nil {
			end()
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
		watched[uint32(id)] = folder
	}
	return func() (paths []string) {
		defer end()
		// An event of a folder itself carries no name, so all have one size.
		for event := make([]byte, unix.SizeofInotifyEvent); ; {
			if _, err := unix.Read(queue, event); err != nil {
				return paths
			}
			if id, mask := binary.NativeEndian.Uint32(event), binary.NativeEndian.Uint32(event[4:]); mask&unix.IN_MOVE_SELF != 0 {
				paths = append(paths, watched[id])
			}
		}
	}, nil
}
