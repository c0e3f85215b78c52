package protocol

import (
	"runtime"
	"strings"
)

// Caller is the process on whose behalf a connection's runs work. The host has
// no folder, environment or keys of its own.
type Caller struct {
	// Dir is an absolute path inside the workspace.
	Dir string `json:"dir"`
	// ChoseDir is set when the user named Dir, as with -C. Without it a run in
	// the home folder or in / may not change anything.
	ChoseDir bool `json:"choseDir,omitempty"`
	Env      Env  `json:"env"`
	Umask    int  `json:"umask"`
	// Limits are those of the runs' commands, checks and servers. Without them
	// they get the limits that the host was started under.
	Limits Limits `json:"limits,omitempty"`
	// OutputFiles are the files that the caller's stdout and stderr go to.
	// They are kept out of diffs and rollbacks.
	OutputFiles []string `json:"outputFiles,omitempty"`
	// Identity, when given, must be one that the host can serve.
	Identity *Identity `json:"identity,omitempty"`
}

// Identity is what cannot travel with a request. An idle host whose identity
// differs from its caller's makes way for a new one.
type Identity struct {
	Build      string `json:"build"`
	Groups     string `json:"groups"`
	Namespaces string `json:"namespaces"`
	StateDir   string `json:"stateDir"`
}

// Limits are resource limits, by the names of setrlimit(2) in lower case and
// without their prefix, such as "fsize" and "nofile". Unknown names are ignored.
type Limits map[string]Limit

// Limit is one resource's limit, in the unit of setrlimit(2). -1 is unlimited.
type Limit struct {
	Soft int64 `json:"soft"`
	Hard int64 `json:"hard"`
}

// Env is an environment, as NAME=value entries.
type Env []string

// Lookup returns the last value given for name.
func (e Env) Lookup(name string) (string, bool) {
	for i := len(e) - 1; i >= 0; i-- {
		key, value, _ := strings.Cut(e[i], "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get returns the value of name, or "" when it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// EnvInside is set, to the workspace's path, for every command and check.
const EnvInside = "CODEPAPR_INSIDE"
