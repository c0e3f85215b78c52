package config

import (
	"fmt"
	"slices"

	"github.com/codepapr/codepapr/protocol"
)

// Keys returns the API keys that the settings and the environment hold. A Keyring knows the rest.
func (s *Settings) Keys() []string {
	keys := []string{s.server.Key, s.unsentKey}
	for _, p := range s.providers {
		keys = append(keys, p.key.text)
		if p.key.variable != "" {
			keys = append(keys, s.variable(p.key.variable))
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// KeyFiles returns the absolute paths that keys are read from, which commands must not read.
func (s *Settings) KeyFiles() (paths []string) {
	for _, p := range s.providers {
		if p.key.file != "" {
			paths = append(paths, p.key.file)
		}
	}
	return paths
}

func (s *Settings) warnOnce(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// warnOfUnsetVariables takes an empty variable for unset, as CI leaves a secret that it lacks.
func (s *Settings) warnOfUnsetVariables(env protocol.Env) {
	names := slices.Sorted(slices.Values(slices.Concat(s.PassEnv, s.CheckEnv)))
	for _, name := range slices.Compact(names) {
		flag := "--check-env"
		if slices.Contains(s.PassEnv, name) {
			flag = "--pass-env"
		}
		if env.Get(name) == "" {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s names %s, which is not set or is empty", flag, name))
		}
	}
}
