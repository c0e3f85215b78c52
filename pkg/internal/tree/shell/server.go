package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

// ServerCommand prepares a program that outlasts its call, to run in the
// workspace. It gets the variables that scripts get, less those that differ
// between two calls from one shell. Unless trusted, a search of the PATH passes
// over the workspace and the folders that commands can write.
func ServerCommand(config Config, argv []string, trusted bool) (sandbox.Command, error) {
	path, err := findProgram(config, argv[0], trusted)
	if err != nil {
		return sandbox.Command{}, err
	}
	env, _ := environment(config)
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "_" || name == "OLDPWD" || name == "SHLVL" || strings.HasPrefix(name, "CODEPAPR_") && name != protocol.EnvInside
	})
	return sandbox.Command{
		Path: path, Args: argv[1:], Dir: config.Root, Umask: config.Caller.Umask, Limits: config.Caller.Limits,
		Env: append(env, "PWD="+config.Root),
	}, nil
}

func findProgram(config Config, name string, trusted bool) (string, error) {
	folders, err := filepath.SplitList(config.Caller.Env.Get("PATH")), fmt.Errorf("%s is not on the PATH", name)
	if dir, base := filepath.Split(name); dir != "" {
		if filepath.IsAbs(dir) {
			trusted = true // the settings have named this very file
		} else {
			dir = filepath.Join(config.Root, dir)
		}
		folders, name, err = []string{dir}, base, fmt.Errorf("%s is not a program", name)
	}
	for _, dir := range folders {
		path, ok := program(dir, name)
		if !ok {
			continue
		}
		if trusted || !leadsThrough(path, append([]string{config.Root}, config.Policy.Writable...)) {
			return path, nil
		}
		err = fmt.Errorf("%s lies where commands can write, so it needs --trust", path)
	}
	return "", err
}
