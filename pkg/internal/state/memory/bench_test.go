package memory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/state/store"
)

// labelled is an entry with the queries that should recall it.
type labelled struct {
	Text    string   `json:"text"`
	Queries []string `json:"queries"`
}

func loadLabelled(t testing.TB, book Book) (all []labelled) {
	data, err := os.ReadFile("../../../../testdata/recall/labelled.jsonl")
	must(t, err)
	for line := range bytes.Lines(data) {
		var entry labelled
		must(t, json.Unmarshal(line, &entry))
		add(t, book, Note{Text: entry.Text, Kind: "procedure"})
		all = append(all, entry)
	}
	return all
}

// recallAt5 counts hits and queries, by whether the query is Chinese.
func recallAt5(t testing.TB, book Book, all []labelled) (hits, asked map[bool]int) {
	hits, asked = map[bool]int{}, map[bool]int{}
	for _, entry := range all {
		for _, query := range entry.Queries {
			chinese := strings.ContainsFunc(query, unspaced)
			asked[chinese]++
			if slices.Contains(recalled(t, book, "s", query), entry.Text) {
				hits[chinese]++
			}
		}
	}
	return hits, asked
}

func TestRecallAt5(t *testing.T) {
	book := newBook(t)
	hits, asked := recallAt5(t, book, loadLabelled(t, book))
	t.Logf("English %d of %d, Chinese %d of %d", hits[false], asked[false], hits[true], asked[true])
	if hits[false]*4 < asked[false]*3 || hits[true]*4 < asked[true]*3 || asked[false]+asked[true] < 50 {
		t.Error("recall@5 is below 0.75 in a language")
	}
}

// fill adds entries of 10 to 30 terms, drawn by Zipf's law from 30,000. The
// labelled set's own terms lie at random among the commonest 5,000.
func fill(b *testing.B, book Book, all []labelled, count int) (vocabulary []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, entry := range all {
		vocabulary = append(vocabulary, queryTerms(entry.Text, nil)...)
		vocabulary = append(vocabulary, queryTerms(strings.Join(entry.Queries, " "), nil)...)
	}
	vocabulary = slices.Compact(slices.Sorted(slices.Values(vocabulary)))
	for len(vocabulary) < 30_000 {
		vocabulary = append(vocabulary, fmt.Sprint("w", len(vocabulary)))
	}
	random.Shuffle(5_000, func(i, j int) { vocabulary[i], vocabulary[j] = vocabulary[j], vocabulary[i] })
	zipf := rand.NewZipf(random, 1.01, 2, uint64(len(vocabulary)-1))
	entries := make([]store.NewMemory, count)
	for i := range entries {
		words := make([]string, 10+random.IntN(21))
		for j := range words {
			words[j] = vocabulary[zipf.Uint64()]
		}
		entries[i] = store.NewMemory{Indexed: indexed(strings.Join(words, " ")), Kind: "procedure", Origin: "user", Trusted: true}
	}
	_, err := book.Store.Add(entries, "")
	must(b, err)
	return vocabulary
}

func BenchmarkRecall(b *testing.B) {
	book := newBook(b)
	measure := func(name string, queries ...string) {
		b.Run(name, func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				start := time.Now()
				recalled(b, book, "s", queries[len(took)%len(queries)])
				took = append(took, time.Since(start))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1e3, "p95-ms")
		})
	}
	measure("empty", "how do I cut a release?")
	all := loadLabelled(b, book)
	var queries []string
	for _, entry := range all {
		queries = append(queries, entry.Queries...)
	}
	measure("50", queries...)
	vocabulary := fill(b, book, all, 100_000-len(all))
	measure("100000", queries...)
	measure("100000/commonest-terms", strings.Join(vocabulary[:8], " "))
	measure("100000/1MB-prompt", strings.Repeat(strings.Join(queries, ". "), 500))
	hits, asked := recallAt5(b, book, all)
	b.Logf("recall@5 among 100,000: English %d of %d, Chinese %d of %d", hits[false], asked[false], hits[true], asked[true])
}
