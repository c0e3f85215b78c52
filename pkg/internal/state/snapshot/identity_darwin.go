package snapshot

import "golang.org/x/sys/unix"

func identify(path string) (identity, error) {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	return identity{IsDir: st.Mode&unix.S_IFMT == unix.S_IFDIR, Inode: st.Ino, Born: st.Btim.Nano(), Size: st.Size, Mtime: st.Mtim.Nano()}, err
}
