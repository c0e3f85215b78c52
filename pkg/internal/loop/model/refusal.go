package model

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// statusOverloaded is Anthropic's status for a lack of capacity.
const statusOverloaded = 529

// serverError is a failure in the server's own words, which may hold the key.
type serverError struct {
	// status is the HTTP status, or the one that an error in a reply stands for.
	status  int
	inReply bool
	// labels joins the error's code and type.
	labels     string
	param      string
	message    string
	window     int
	location   string
	retryAfter time.Duration
	sent       requestSize
}

func (e *serverError) Error() string { return e.message }

func readServerError(response *http.Response, mediaType string) *serverError {
	// The status says enough when the body breaks off.
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	e := &serverError{}
	body := strings.TrimSpace(string(data))
	if mediaType == "text/event-stream" {
		if _, event, err := newEventReader(strings.NewReader(body + "\n\n")).next(); err == nil {
			body = event
		}
	}
	if gjson.Valid(body) {
		e = parseServerError(gjson.Parse(body))
	} else if mediaType != "text/html" && !strings.HasPrefix(body, "<") {
		e.message, e.retryAfter = body, waitIn(body)
	}
	e.status = response.StatusCode
	e.location = response.Header.Get("Location")
	e.retryAfter = max(e.retryAfter, retryAfter(response.Header))
	return e
}

// errorInReply reads an error that came under the status 200.
func errorInReply(frame gjson.Result) *serverError { return parseServerError(frame).insideReply() }

func (e *serverError) insideReply() *serverError {
	e.inReply = true
	if e.status < 400 || e.status > 599 {
		e.status = statusFor(e.labels)
	}
	return e
}

// statusFor returns the status that goes with an error's code or type.
func statusFor(labels string) int {
	switch {
	case containsAny(labels, "authentication_error", "permission_error"):
		return http.StatusUnauthorized
	case containsAny(labels, "rate_limit"):
		return http.StatusTooManyRequests
	case containsAny(labels, "invalid_", "not_found", "image_", "_policy", "_mismatch"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// parseServerError accepts an object or a string under "error", the object's
// fields at the top, and any of these inside a list.
func parseServerError(body gjson.Result) *serverError {
	e := &serverError{message: reasonIn(body, maxReasonDepth), retryAfter: waitIn(body.Raw)}
	if body.IsArray() {
		body = body.Get("0")
	}
	for _, path := range []string{"error", "errors.0"} {
		if inner := body.Get(path); inner.IsObject() {
			body = inner
		}
	}
	e.status, e.param, e.window = int(body.Get("code").Int()), body.Get("param").Str, int(body.Get("n_ctx").Int())
	for _, path := range []string{"code", "type", "status", "details.error_code", "metadata.error_type", "metadata.limit_source"} {
		e.labels += body.Get(path).Str + " "
	}
	// OpenRouter passes on the words of the provider behind it here.
	if upstream := body.Get("metadata.raw").Str; upstream != "" {
		e.message += ": " + upstream
	}
	return e
}

// maxReasonDepth bounds the work on a body that nests without end.
const maxReasonDepth = 8

// reasonIn finds the words of an error, however they are wrapped in objects and lists.
func reasonIn(value gjson.Result, depth int) string {
	if value.Type != gjson.JSON || depth == 0 {
		return value.Str
	}
	var reasons []string
	add := func(inner gjson.Result) {
		if reason := reasonIn(inner, depth-1); reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if value.IsArray() {
		for _, item := range value.Array() {
			add(item)
		}
		return strings.Join(reasons, "; ")
	}
	// A validation error has the path of the field in "loc".
	if path := value.Get("loc"); path.IsArray() {
		reasons = append(reasons, strings.NewReplacer(`"`, "", " ", "", "[", "", "]", "", ",", ".").Replace(path.Raw))
	}
	for _, key := range []string{"error", "title", "message", "Message", "msg", "errorMessage", "error_description", "description", "reason", "detail", "errors"} {
		add(value.Get(key))
	}
	return strings.Join(reasons, ": ")
}

// mentions reports whether the error holds one of these lower-case phrases.
func (e *serverError) mentions(phrases ...string) bool {
	return containsAny(strings.ToLower(e.labels+" "+e.param+" "+e.message), phrases...)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (e *serverError) kind() ErrorKind {
	switch {
	case e.status == http.StatusPaymentRequired && e.isRateLimit():
		return KindUnavailable
	case e.status == http.StatusPaymentRequired,
		e.mentions("insufficient_quota", "billing_error", "credit balance is too low", "credit_balance_exhausted",
			"spend_limit_", "usage_limit_exceeded", "api usage limits", "budget_exceeded", "budget has been exceeded"),
		e.status == http.StatusForbidden && e.mentions("budget", "key_limit", "limit exceeded", "spending limit", "credits"):
		return KindQuota
	case e.isBlocked():
		return KindRejected
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden, e.mentions("invalid_api_key", "api key not valid", "pass a valid api key"):
		return KindAuth
	case e.isRateLimit():
		// A rate limit speaks of tokens too, and must not pass for an overflow.
		return KindUnavailable
	case e.blamesImages():
		return KindRejected
	case e.isOverflow():
		return KindOverflow
	case e.status == http.StatusRequestTimeout, e.status == http.StatusConflict, e.status >= 500 && e.status != http.StatusNotImplemented:
		return KindUnavailable
	}
	return KindRejected
}

// isRateLimit reports whether the server is up, and has no room for the request now.
func (e *serverError) isRateLimit() bool {
	if e.status == http.StatusPaymentRequired {
		// OpenRouter limits the cost of the requests that run at one time.
		return e.retryAfter > 0 && e.retryAfter <= maxRetryAfter || e.mentions("in_flight_budget")
	}
	return e.status == http.StatusTooManyRequests || e.status == statusOverloaded ||
		e.status >= 500 && e.mentions("rate limit", "ratelimit", "too many requests", "resource_exhausted", "throttl", "overloaded")
}

// isBlocked reports whether a gateway took the key and forbade the content.
func (e *serverError) isBlocked() bool {
	return e.status == http.StatusForbidden && e.mentions("guardrail", "moderation", "flagged", "request blocked", "content filter", "content_policy")
}

// isError reports whether an event is an error, in its API's form or a gateway's.
func isError(event gjson.Result) bool {
	return event.Get("type").Str == "error" || event.Get("error").Type != gjson.Null || event.Get("errors.0").Exists()
}
