//go:build unix && !linux

package e2e

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// listProcesses leaves out zombies.
func listProcesses() ([]process, error) {
	output, err := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "stat=", "-o", "args=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	var processes []process
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		if len(fields) < 3 || strings.HasPrefix(fields[1], "Z") {
			continue
		}
		pid, err := strconv.Atoi(fields[0])
		if err != nil {
			return nil, fmt.Errorf("ps: %w", err)
		}
		processes = append(processes, process{pid, strings.Join(fields[2:], " ")})
	}
	return processes, nil
}
