package model

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/codepapr/codepapr/pkg/internal/config"
)

func TestRunsShareConnectionsButNotKeys(t *testing.T) {
	requests := make(chan *http.Request, 2)
	stream := chunk(`{"content":"ok"}`) + finish
	endpoint := endpointAt(serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		_, _ = io.WriteString(w, stream)
	}), 0)
	client := new(Client)
	defer client.Close()
	complete(t, openWith(t, client, endpoint), ask())
	endpoint.Key = ""
	endpoint.BaseURL += "/chat/completions"
	complete(t, openWith(t, client, endpoint), ask())

	first, second := <-requests, <-requests
	equal(t, second.RemoteAddr, first.RemoteAddr)
	equal(t, second.URL.Path, first.URL.Path)
	equal(t, len(second.Header.Values("Authorization")), 0)
}

func TestAKeptConnectionThatIsClosedCostsNoRetry(t *testing.T) {
	var used sync.Map
	m := open(t, endpointAt(serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, chunk(`{"content":"ok"}`)+finish)
	}), 0))
	for range 3 {
		equal(t, describe(complete(t, m, ask())), "ok")
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, `{"text":"thanks for the key"}`)
	url := serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL()+"/chat/completions", http.StatusTemporaryRedirect)
	})
	contains(t, failure(t, open(t, endpointAt(url, 1)), KindRejected).Hint, elsewhere.URL())
	equal(t, len(elsewhere.Requests()), 0)
}

func TestProxyIsTheRuns(t *testing.T) {
	client := new(Client)
	defer client.Close()
	for _, name := range []string{"first", "second"} {
		// Loopback addresses bypass proxies. This name is never looked up.
		endpoint := endpointAt("http://model.invalid/v1", 0)
		endpoint.Network.HTTPProxy = serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
			send(w, chunk(`{"content":"`+name+" "+r.Host+`"}`)+finish)
		})
		equal(t, describe(complete(t, openWith(t, client, endpoint), ask())), name+" model.invalid")
	}
}

func TestCertificatesAreTheRuns(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answerOK))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	client := new(Client)
	defer client.Close()

	endpoint := endpointAt(server.URL, 4)
	for _, network := range []config.Network{{CertFile: file}, {CertDirs: filepath.Dir(file)}} {
		endpoint.Network = network
		equal(t, describe(complete(t, openWith(t, client, endpoint), ask())), "ok")
	}
	endpoint.Network = config.Network{}
	contains(t, failure(t, openWith(t, client, endpoint), KindRejected).Hint, "SSL_CERT_FILE")

	endpoint.Network.CertFile = file + ".missing"
	_, err := client.Open(endpoint)
	contains(t, usageMessage(t, err), "SSL_CERT_FILE", ".missing")
}
