package sandbox

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// withOwnResources adds those of Linux. The limit on locks is left out: it holds the mark.
func withOwnResources(all map[string]int) map[string]int {
	all["msgqueue"], all["nice"], all["rss"] = unix.RLIMIT_MSGQUEUE, unix.RLIMIT_NICE, unix.RLIMIT_RSS
	all["rtprio"], all["rttime"], all["sigpending"] = unix.RLIMIT_RTPRIO, unix.RLIMIT_RTTIME, unix.RLIMIT_SIGPENDING
	return all
}

// setFileLimitUnnoticed avoids Setrlimit, after which Go would no longer give children the original limit.
func setFileLimitUnnoticed(limit syscall.Rlimit) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PRLIMIT64, 0, unix.RLIMIT_NOFILE, uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
}
