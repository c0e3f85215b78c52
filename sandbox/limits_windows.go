package sandbox

import "github.com/codepapr/codepapr/protocol"

// OwnLimits returns none: Windows has no resource limits that children inherit.
func OwnLimits() protocol.Limits { return nil }

// LiftLimits does nothing on Windows.
func LiftLimits() {}

// AllowLimits does nothing on Windows.
func AllowLimits(protocol.Limits) (tooLow []string) { return nil }
