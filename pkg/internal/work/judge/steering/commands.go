package steering

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScriptBytes bounds what is parsed as one shell script.
const maxScriptBytes = 128 << 10

// A call is one simple command of a script. A word that is not plain text is "".
type call struct {
	words []string
	// examined is set when the script captures the command's output, as it does
	// with a program under test. The exit code of any other command is a verdict.
	examined bool
	// certain is set when the command runs whenever those before it succeeded, with the PATH that the script got.
	certain bool
}

// parseCalls returns the simple commands of a script in order, or none if it cannot be parsed.
func parseCalls(script string) []call {
	// The parser recurses without a limit of its own.
	if len(script) > maxScriptBytes || strings.Count(script, "(")+strings.Count(script, "{") > 2_000 {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var calls []call
	var examinedUntil uint
	certain := true
	for node := range syntax.Preorder(file) {
		if end, captures := capturedUntil(node); captures {
			examinedUntil = max(examinedUntil, end.Offset())
		}
		switch node := node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause, *syntax.FuncDecl:
			certain = false
		case *syntax.Assign:
			certain = certain && (node.Name == nil || node.Name.Value != "PATH")
		case *syntax.CallExpr:
			c := call{words: unwrap(wordsOf(node)), examined: node.Pos().Offset() < examinedUntil}
			c.certain = certain && !slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == "PATH" })
			if len(c.words) > 0 {
				calls = append(calls, c)
				certain = certain && !slices.Contains([]string{".", "source", "eval", "command", "type", "which", "hash"}, c.words[0]) &&
					!strings.HasPrefix(strings.TrimSpace(script[node.End().Offset():]), "||")
			}
		}
	}
	return calls
}

// capturedUntil reports whether node captures the output of commands, and where those end.
func capturedUntil(node syntax.Node) (end syntax.Pos, captures bool) {
	switch node := node.(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst:
		return node.End(), true
	case *syntax.BinaryCmd:
		reader, isCall := node.Y.Cmd.(*syntax.CallExpr)
		onlyShows := isCall && len(reader.Args) > 0 && slices.Contains([]string{"tee", "cat", "head", "tail"}, reader.Args[0].Lit())
		return node.X.End(), (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !onlyShows
	case *syntax.Stmt:
		return node.End(), slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool {
			target := literal(r.Word.Parts)
			return r.Op == syntax.RdrOut && r.N == nil && target != "/dev/null" && path.Ext(target) != ".log"
		})
	}
	return end, false
}

func wordsOf(node *syntax.CallExpr) []string {
	words := make([]string, len(node.Args))
	for i, word := range node.Args {
		words[i] = literal(word.Parts)
	}
	return words
}

// literal returns the text of a word, or "" if that depends on an expansion. One that stands
// for a folder at the word's start, as in "$(dirname "$0")/run.sh", is taken for ".".
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for i, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			piece = strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			piece = part.Value
		case *syntax.DblQuoted:
			piece = literal(part.Parts)
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "PWD" {
				piece = "."
			}
		}
		if piece == "" && i == 0 && len(parts) > 1 && strings.HasPrefix(literal(parts[1:2]), "/") {
			piece = "."
		}
		if piece == "" {
			return ""
		}
		text.WriteString(piece)
	}
	return text.String()
}

// unwrap drops the programs that only start another one, with their options.
func unwrap(words []string) []string {
	if len(words) < 2 || !slices.Contains([]string{"env", "exec", "time", "timeout", "nice", "nohup"}, words[0]) {
		return words
	}
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch {
		case strings.HasPrefix(word, "PATH="):
			return words
		case slices.Contains([]string{"-u", "-s", "-C"}, word):
			i++
		case word == "" || !strings.Contains(word, "=") && !strings.ContainsAny(word[:1], "-0123456789"):
			return unwrap(words[i:])
		}
	}
	return words
}

// Programs returns the programs that a check is certain to start, by name or by path, and the paths of the scripts that it sources.
func Programs(check string) (programs []string) {
	for _, c := range parseCalls(check) {
		switch program := c.words[0]; {
		case !c.certain || program == "":
		case (program == "." || program == "source") && len(c.words) > 1 && strings.Contains(c.words[1], "/"):
			programs = append(programs, c.words[1])
		default:
			programs = append(programs, program)
		}
	}
	return programs
}
