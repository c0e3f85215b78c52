package model

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/secret"
)

// A short key is a placeholder for a server that needs none, and masking it would mangle ordinary words.
// Recordings have a higher minimum, since mangled text would be replayed.
const (
	minSecretBytes         = 4
	minRecordedSecretBytes = 12
)

// signIn returns a transport that adds e's key and headers to each request. The
// user's own headers win. A client that uses it must not follow redirects.
func signIn(e config.Endpoint, wire wire, next http.RoundTripper) (http.RoundTripper, error) {
	if !httpguts.ValidHeaderFieldValue(e.Key) {
		return nil, usageError("the key in %s holds a line break or a control character", e.KeyOrigin)
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"codepapr"}}
	wire.authorize(header, e.Key)
	var own map[string]string
	if e.Headers != "" && json.Unmarshal([]byte(e.Headers), &own) != nil {
		return nil, usageError("the headers of %s are not names with text values", e.Name)
	}
	for name, value := range own {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, usageError("a header of %s has a name or value that HTTP does not allow", e.Name)
		}
		header.Set(name, value)
	}
	header.Del(roleHeader)
	return fixedHeaders{header, next}, nil
}

// fixedHeaders signs in with a key that does not change.
type fixedHeaders struct {
	header http.Header
	next   http.RoundTripper
}

func (f fixedHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, f.header)
	return f.next.RoundTrip(request)
}

func setBearer(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// credentials lists what is known to be secret.
func (r *remote) credentials() []string {
	password, _ := r.address.User.Password()
	found := []string{r.endpoint.Key, url.QueryEscape(r.endpoint.Key), password}
	for name, value := range gjson.Parse(r.endpoint.Headers).ForEach {
		if containsAny(strings.ToLower(name.Str), "key", "token", "auth", "secret", "cookie") {
			found = append(found, withoutScheme(value.Str))
		}
	}
	return found
}

// secrets adds to the credentials all that might be one.
func (r *remote) secrets() []string {
	found := append(r.credentials(), r.address.RawQuery)
	for _, value := range gjson.Parse(r.endpoint.Headers).ForEach {
		found = append(found, withoutScheme(value.Str))
	}
	return found
}

// withoutScheme drops the likes of "Bearer", which a server does not echo.
func withoutScheme(value string) string {
	value = strings.TrimSpace(value)
	if _, rest, found := strings.Cut(value, " "); found {
		return strings.TrimSpace(rest)
	}
	return value
}

// atLeast leaves out the values that are shorter than minBytes.
func atLeast(minBytes int, values []string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minBytes })
}

// Masked returns a reply's message without secrets. Reasoning that its provider
// has signed or encrypted is kept as it is, since it would be refused otherwise.
func (m Message) Masked(masker *secret.Masker) Message {
	m = m.WithText(masker.Text(m.Content))
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		m.Calls[i].Input = masker.JSON(call.Input)
	}
	if m.Native == nil {
		return m
	}
	native := *m.Native
	if !containsAny(string(native.Data), `"signature"`, `_signature"`, "encrypted", "redacted_thinking") {
		native.Data = masker.JSON(native.Data)
	}
	m.Native = &native
	return m
}
