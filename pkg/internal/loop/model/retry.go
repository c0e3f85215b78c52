package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// maxRetryAfter is the longest wait that a server can ask for and get.
	maxRetryAfter = 2 * time.Minute
)

// remote is a model behind an HTTP server.
type remote struct {
	endpoint config.Endpoint
	address  *url.URL
	wire     wire
	http     *http.Client
}

// Complete is the only place where requests are retried.
func (r *remote) Complete(ctx context.Context, request Request, observer Observer) (Reply, error) {
	body, err := r.wire.encode(request)
	if err != nil {
		return Reply{}, &Error{Kind: KindRejected, Message: "the request cannot be encoded: " + err.Error()}
	}
	for retries := 0; ; {
		reply, err := r.attempt(ctx, request.Agent, body, observer)
		if err == nil {
			assignIDs(reply.Message.Calls, request.Messages)
			return reply, nil
		}
		if ctx.Err() != nil {
			return Reply{}, context.Cause(ctx)
		}
		var asked time.Duration
		if refusal, ok := errors.AsType[*serverError](err); ok {
			if adapted := r.adapted(request, refusal); adapted != nil && !bytes.Equal(adapted, body) {
				body = adapted
				continue
			}
			asked = refusal.retryAfter
		}

		failure := r.explain(err)
		if failure.Kind != KindUnavailable || retries == r.endpoint.Retries {
			return Reply{}, failure
		}
		if asked > maxRetryAfter {
			failure.Hint = fmt.Sprintf("the server asks for a wait of %v; try again then", asked.Round(time.Second))
			return Reply{}, failure
		}
		wait := max(asked, backoff(retries))
		retries++
		observer.Retry(retries, failure.Message, wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, context.Cause(ctx)
		}
	}
}

// adapted encodes request again in the light of a refusal, or returns nil.
func (r *remote) adapted(request Request, refusal *serverError) []byte {
	if refusal.inReply || refusal.kind() != KindRejected {
		return nil
	}
	r.wire.adapt(refusal)
	body, _ := r.wire.encode(request) // It has been encoded before.
	return body
}

// backoff doubles with each retry made, and loses up to a quarter at random so
// that runs which failed together do not return together.
func backoff(retries int) time.Duration {
	wait := min(firstBackoff<<min(retries, 16), maxBackoff)
	return wait - rand.N(wait/4)
}

// retryAfter reads a Retry-After header, given in seconds or as a date, or
// OpenAI's finer one.
func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil && wait > 0 {
		return wait
	}
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}
