package browser

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/config"
)

// callerRoots returns the caller's certificate authorities in the form of the
// preference certificates.ca_certificates.
func callerRoots(network config.Network) ([]string, error) {
	rest, err := network.Certificates()
	roots := []string{}
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			roots = append(roots, base64.StdEncoding.EncodeToString(block.Bytes))
		}
	}
	return roots, err
}

// explainUnknownAuthority adds a cause to a page's certificate error. An
// administrator's CACertificates policy sets the same preference as callerRoots,
// and outranks it.
func explainUnknownAuthority(err error, program string) error {
	if !strings.Contains(err.Error(), "ERR_CERT_AUTHORITY_INVALID") {
		return err
	}
	folder := "/etc/opt/chrome/policies/managed"
	if strings.Contains(filepath.Base(program), "chromium") {
		folder = "/etc/chromium/policies/managed"
	}
	if file := certificatePolicy(folder); file != "" {
		return fmt.Errorf("%w; the administrator's CACertificates policy in %s makes the browser ignore SSL_CERT_FILE and SSL_CERT_DIR", err, file)
	}
	return err
}

// certificatePolicy returns the file of a policy folder that sets CACertificates,
// or "". Chrome reads every file there, and the last by name wins.
func certificatePolicy(folder string) string {
	// Chrome accepts trailing commas, which encoding/json would refuse.
	setsPolicy := regexp.MustCompile(`"CACertificates"\s*:\s*\[`)
	entries, _ := os.ReadDir(folder) // most machines have no such folder
	for _, entry := range slices.Backward(entries) {
		file := filepath.Join(folder, entry.Name())
		if content, _ := os.ReadFile(file); setsPolicy.Match(content) {
			return file
		}
	}
	return ""
}
