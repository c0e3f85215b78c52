package display

import "github.com/codepapr/codepapr/protocol"

// Undone says what an undo put back, and what it left.
func Undone(out Stream, result protocol.UndoResult) {
	if result.RunID == "" {
		out.Println("nothing to undo in " + result.SessionID)
		return
	}
	out.Println("restored " + count(result.Cut.Count("restored", len(result.Restored)), "file") + " in " + result.SessionID)
	for _, path := range result.Restored {
		out.printf("  %s %s\n", out.mark(true), oneLine(path))
	}
	if more := result.Cut["restored"] - len(result.Restored); more > 0 {
		out.printf("  %s and %d more\n", out.mark(true), more)
	}
	for _, left := range result.Left {
		out.printf("  %s %s was left: %s\n", out.mark(false), oneLine(left.Path), oneLine(left.Reason))
	}
	if more := result.Cut["left"] - len(result.Left); more > 0 {
		out.printf("  %s and %d more were left\n", out.mark(false), more)
	}
}
