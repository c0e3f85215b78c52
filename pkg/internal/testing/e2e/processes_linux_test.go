package e2e

import (
	"os"
	"strconv"
	"strings"
)

// listProcesses reads /proc, since a minimal Linux has no ps. It leaves out
// zombies, which a container's init may never collect.
func listProcesses() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	var processes []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A zombie has no command line, nor has a process that has just ended.
		line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if words := strings.Fields(strings.ReplaceAll(string(line), "\x00", " ")); len(words) > 0 {
			processes = append(processes, process{pid, strings.Join(words, " ")})
		}
	}
	return processes, err
}
