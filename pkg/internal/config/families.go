package config

import (
	"strconv"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/lazy"
)

// family holds what the models of one line have in common, from one version on.
// It has no prices, since these differ from model to model.
type family struct {
	name         string
	major, minor int
	window       int
	reasons      bool
}

// families lists the later versions of each line first. Where its models differ, the smallest window stands here.
var families = [...]family{
	{name: "claude", major: 5, window: 1_000_000, reasons: true},
	{name: "claude", major: 4, minor: 5, window: 200_000},
	{name: "gpt", major: 6, window: 272_000, reasons: true},
}

var (
	// versionPattern finds the line and the version, also behind a gateway's prefix
	// such as "anthropic/" or "us.anthropic.". A date is not a minor version.
	versionPattern = lazy.Regexp(`(?:^|[/.:])(claude|gpt)-(?:[a-z]+-)?(\d)(?:[-.](\d\d?))?\b`)
	// variantPattern matches the variants whose limits are not those of their line.
	variantPattern = lazy.Regexp(`-(chat|instant|spark|search|image|audio|live|realtime|tts|oss|distill)`)
	claudePattern  = lazy.Regexp(`(?i)(?:^|[/.:])claude\b|^anthropic/`)
)

// familyTraits returns what a model's name tells of it, which may be nothing.
func familyTraits(model string) traits {
	model = strings.ToLower(model)
	match := versionPattern().FindStringSubmatch(model)
	if match == nil || variantPattern().MatchString(model) {
		return traits{}
	}
	major, _ := strconv.Atoi(match[2]) // The pattern admits only digits.
	minor, _ := strconv.Atoi(match[3]) // Zero if there is none.
	for _, f := range families {
		if f.name == match[1] && (major > f.major || major == f.major && minor >= f.minor) {
			return traits{window: f.window, outputCap: new(reasoningCap), reasons: f.reasons}
		}
	}
	return traits{}
}
