//go:build unix && full

package e2e

import "testing"

func TestFullScripts(t *testing.T) { runTopics(t, "scripts-full") }
