//go:build !linux

package goal

// watchMoves sees nothing: it would take a descriptor for each folder here.
func watchMoves(string, []string) (moved func() []string, err error) {
	return func() []string { return nil }, nil
}
