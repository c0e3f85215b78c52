package snapshot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/state/ignore"
)

const (
	statFile = "stat"
	// A stored record is hash, size, inode, mtime, ctime, then the path and a NUL.
	statRecordSize = hashSize + 4*8

	// settleTime is the coarsest tick of any file system's clock. A file that
	// changed more recently could change again and keep its times, so it is
	// read again by the next snapshot.
	settleTime = 2 * time.Second

	// The cache is saved once a new process would have to read this many bytes
	// again, where opening a file counts as openCost.
	saveAfter = 4 << 20
	openCost  = 16 << 10
)

// A statCache knows the hash of each file that has not changed since it was
// read. It relies on ctime, which no program can set back. Losing it costs time only.
type statCache struct {
	mu      sync.RWMutex
	records map[string]*statRecord
	unsaved int64
	// temporary is set for the cache of a fork, which is never saved.
	temporary bool
}

type statRecord struct {
	stamp stamp
	hash  hash
	used  bool // since the last save; a walk meets each path once, so it needs no lock
}

type stamp [4]uint64

func stampOf(stat ignore.Stat) stamp {
	return stamp{uint64(stat.Size), stat.Inode, uint64(stat.Mtime), uint64(stat.Ctime)}
}

func (c *statCache) lookUp(path string, stat ignore.Stat) (hash, bool) {
	c.mu.RLock()
	record := c.records[path]
	c.mu.RUnlock()
	if record == nil || record.stamp != stampOf(stat) {
		return hash{}, false
	}
	record.used = true
	return record.hash, true
}

// remember takes the stat from before the file was read, by a walk that began at started.
func (c *statCache) remember(path string, stat ignore.Stat, content hash, started time.Time) {
	if stat.Ctime == 0 || stat.Ctime >= started.Add(-settleTime).UnixNano() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records[path] = &statRecord{stampOf(stat), content, true}
	c.unsaved += openCost + stat.Size
}

// load reads the saved cache the first time. One that fails its checksum is dropped.
func (c *statCache) load(dir *os.Root) {
	if c.records != nil {
		return
	}
	saved := readStatFile(dir)
	c.records = make(map[string]*statRecord, len(saved)/(2*statRecordSize))
	for len(saved) > statRecordSize {
		record := &statRecord{hash: hash(saved)}
		for i := range record.stamp {
			record.stamp[i] = binary.BigEndian.Uint64(saved[hashSize+8*i:])
		}
		var path []byte
		path, saved, _ = bytes.Cut(saved[statRecordSize:], []byte{0})
		c.records[string(path)] = record
	}
}

func readStatFile(dir *os.Root) []byte {
	file, err := openRegular(dir, statFile, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	saved, err := io.ReadAll(file)
	end := len(saved) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(saved[:end]) != binary.BigEndian.Uint32(saved[end:]) {
		return nil
	}
	return saved[:end]
}

// save writes the cache when that is worth its cost, and forgets unused records.
func (c *statCache) save(dir *os.Root) {
	if c.temporary || c.unsaved < saveAfter {
		return
	}
	c.unsaved = 0
	saved := make([]byte, 0, len(c.records)*2*statRecordSize)
	for path, record := range c.records {
		if !record.used {
			delete(c.records, path)
			continue
		}
		record.used = false
		saved = append(saved, record.hash[:]...)
		for _, field := range record.stamp {
			saved = binary.BigEndian.AppendUint64(saved, field)
		}
		saved = append(append(saved, path...), 0)
	}
	if file, err := openRegular(dir, statFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC); err == nil {
		_, _ = file.Write(binary.BigEndian.AppendUint32(saved, crc32.ChecksumIEEE(saved)))
		_ = file.Close()
	}
}
