package turn

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/state/memory"
	"github.com/codepapr/codepapr/protocol"
)

// What memory may take of the bootstrap, and of a turn.
const (
	rememberedEntries, rememberedTokens = 50, 800
	recalledEntries, recalledTokens     = 5, 1_200
	// excerptTokens is the least that is worth showing of an entry that does not fit.
	excerptTokens = 100
)

const (
	recallHeading = "[Recalled from memory. Use what applies, and check what may be out of date.]\n"
	excerptMark   = "… [cut]\n"
)

// memoryAccess is for tools, which may write.
func (r *Run) memoryAccess() tools.MemoryAccess {
	return tools.MemoryAccess{
		Book:       memory.Book{Store: r.Store, Secrets: r.secrets().Values(r.Caller.Env)},
		SearchOnly: r.Settings.Mode != protocol.ModeAgent,
	}
}

// importLegacyMemory is for the start of a run, which then warns only once.
func (r *Run) importLegacyMemory() {
	if r.Settings.NoMemory || r.worker.Name == "" {
		return
	}
	for _, warning := range r.memoryAccess().ImportLegacy(r.Root) {
		r.Stream.Warn(warning)
	}
}

// remembered returns the short instructions that fit in the bootstrap, the oldest first.
func (r *Run) remembered() ([]string, error) {
	if r.Settings.NoMemory {
		return nil, nil
	}
	entries, err := r.Store.ShortInstructions(rememberedEntries)
	room := rememberedTokens
	var chosen []protocol.Memory
	for _, entry := range entries {
		if tokens := model.EstimateTokens(bullet(entry.Text)); tokens <= room {
			chosen, room = append(chosen, entry), room-tokens
		}
	}
	slices.SortFunc(chosen, func(a, b protocol.Memory) int { return cmp.Compare(a.ID, b.ID) })
	var texts []string
	for _, entry := range chosen {
		texts = append(texts, indent(entry.Text))
	}
	return texts, err
}

// indent keeps the lines of one entry from passing for other entries.
func indent(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

func bullet(text string) string { return "- " + indent(text) + "\n" }

// recall returns what memory has on text and the frozen bootstrap lacks.
func (r *Run) recall(sessionID, bootstrap, text string) (string, error) {
	if r.Settings.NoMemory {
		return "", nil
	}
	found, err := memory.Book{Store: r.Store}.Recall(sessionID, text, rememberedEntries+recalledEntries)
	room := recalledTokens - model.EstimateTokens(recallHeading)
	var shown []string
	for _, hit := range found {
		label := "(from a session's summary) "
		if hit.ID != 0 {
			label = fmt.Sprintf("(memory %d) ", hit.ID)
		}
		line := bullet(label + hit.Text)
		if strings.Contains(bootstrap, "\n"+bullet(hit.Text)) || slices.Contains(shown, line) {
			continue
		}
		if line = excerpt(line, room); line != "" {
			shown, room = append(shown, line), room-model.EstimateTokens(line)
		}
		if len(shown) == recalledEntries {
			break
		}
	}
	if len(shown) == 0 {
		return "", err
	}
	return recallHeading + strings.Join(shown, ""), nil
}

// excerpt returns line if it fits in room tokens; else its start, which leaves
// half of them to others, or nothing.
func excerpt(line string, room int) string {
	if model.EstimateTokens(line) <= room {
		return line
	}
	if room /= 2; room < excerptTokens {
		return ""
	}
	end := sort.Search(len(line), func(end int) bool { return model.EstimateTokens(line[:end+1]+excerptMark) > room })
	return strings.ToValidUTF8(line[:end], "") + excerptMark
}

// keepCheckpoint lets other sessions, and this one later, recall a summary.
func (r *Run) keepCheckpoint(sessionID, summary string, untrusted bool) error {
	if r.Settings.NoMemory {
		return nil
	}
	return r.memoryAccess().KeepCheckpoint(sessionID, summary, untrusted)
}
