package memory

import (
	"cmp"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/protocol"
)

// Ranking takes time for every text that holds a term, and the commonest terms
// count for least. So terms are taken from the rarest up, within a budget.
const (
	commonTerm  = 400 // texts that hold it
	rankedTexts = 1_000
	// jointTerms must all be in a text, when every term is too common to rank by.
	jointTerms = 4
)

// Search returns up to limit entries of any kind and trust, the best first.
func (b Book) Search(query string, limit int) ([]protocol.Memory, error) {
	terms := queryTerms(query, stopWords())
	if len(terms) == 0 {
		terms = queryTerms(query, nil)
	}
	q, err := b.plan(terms, limit)
	if q == nil {
		return nil, err
	}
	return b.Store.Search(*q)
}

// Recall returns up to limit trusted instructions, procedures and passages of
// checkpoints that match a session's new turn, the best first.
func (b Book) Recall(sessionID, text string, limit int) ([]store.Recalled, error) {
	if empty, err := b.Store.IsEmpty(); empty || err != nil {
		return nil, err
	}
	q, err := b.plan(queryTerms(text, stopWords()), limit)
	if q == nil {
		return nil, err
	}
	return b.Store.Recall(*q, sessionID)
}

// plan returns nil when no text holds any of terms.
func (b Book) plan(terms []string, limit int) (*store.MemoryQuery, error) {
	counts := make(map[string]int, len(terms))
	for _, term := range terms {
		count, err := b.Store.CountTerm(term, commonTerm)
		if err != nil {
			return nil, err
		}
		counts[term] = count
	}
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	q, texts := &store.MemoryQuery{Limit: limit}, 0
	for _, term := range terms {
		switch texts += counts[term]; {
		case counts[term] == 0:
		case counts[term] < commonTerm && texts <= rankedTexts:
			q.Any = append(q.Any, term)
		case len(q.All) < jointTerms:
			q.All = append(q.All, term)
		}
	}
	if texts == 0 {
		return nil, nil
	}
	return q, nil
}
