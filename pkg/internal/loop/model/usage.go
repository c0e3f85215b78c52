package model

import (
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// maxReported keeps a server's figures from overflowing the sums of a run.
const maxReported = 1e9

func tokens(count gjson.Result) int { return int(min(max(count.Int(), 0), maxReported)) }

// openAIUsage reads the usage of Chat Completions and of Responses, which name
// their input and output counts differently.
func openAIUsage(usage gjson.Result, input, output string) Usage {
	details, inputTokens := usage.Get(input+"_details"), tokens(usage.Get(input))
	counted := Usage{
		InputTokens:      inputTokens,
		CachedTokens:     max(tokens(details.Get("cached_tokens")), tokens(usage.Get("prompt_cache_hit_tokens"))),
		CacheWriteTokens: tokens(details.Get("cache_write_tokens")),
		// Some servers count reasoning in the total alone.
		OutputTokens: max(tokens(usage.Get(output)), tokens(usage.Get("total_tokens"))-inputTokens),
		CostUSD:      reportedCost(usage),
	}
	counted.CachedTokens = min(counted.CachedTokens, inputTokens)
	counted.CacheWriteTokens = min(counted.CacheWriteTokens, inputTokens-counted.CachedTokens)
	return counted
}

// reportedCost reads what a gateway says that it charged, or returns nil.
func reportedCost(usage gjson.Result) *float64 {
	charged := usage.Get("cost")
	cost := charged.Num
	// With the user's own key, OpenRouter charges a fee and the provider the rest.
	if usage.Get("is_byok").Bool() {
		cost += usage.Get("cost_details.upstream_inference_cost").Num
	}
	if charged.Type == gjson.Number && cost >= 0 && cost <= maxReported {
		return &cost
	}
	return nil
}

// messageOverhead stands for the tokens with which a template frames a message.
const messageOverhead = 4

// imageTokens is about what a large picture costs, once a provider has scaled it.
const imageTokens = 1_600

// EstimateTokens guesses at a text's tokens: four ASCII bytes make one, and any
// other character is one.
func EstimateTokens(text string) int {
	ascii, other := 0, 0
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			ascii++
		} else if utf8.RuneStart(text[i]) {
			other++
		}
	}
	return (ascii+3)/4 + other
}

// EstimateTokens guesses at the tokens of m in a request.
func (m Message) EstimateTokens() int {
	tokens := messageOverhead + EstimateTokens(m.Content) + imageTokens*len(m.Images)
	for _, call := range m.Calls {
		tokens += messageOverhead + EstimateTokens(call.Name) + EstimateTokens(string(call.Input))
	}
	return tokens
}

// EstimateTokens guesses at the input tokens of r.
func (r Request) EstimateTokens() int {
	tokens := EstimateTokens(r.System)
	for _, tool := range r.Tools {
		tokens += messageOverhead + EstimateTokens(tool.Name+tool.Description) + EstimateTokens(string(tool.Schema))
	}
	for _, message := range r.Messages {
		tokens += message.EstimateTokens()
	}
	return tokens
}
