package report

// writable cannot tell without trying, so the write itself reports a refusal.
func writable(string) error { return nil }
