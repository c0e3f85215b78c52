package browser

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCertificatePolicyIsTheLastFileThatSetsIt(t *testing.T) {
	folder := t.TempDir()
	for _, step := range []struct{ name, content, want string }{
		{"z.json", `{"CACertificatesWithConstraints": [], "HomepageLocation": "CACertificates"}`, ""},
		{"b.json", `{"CACertificates": []}`, "b.json"},
		{"a.json", `{"CACertificates": ["AAAA"]}`, "b.json"},
		{"c", "{\"CACertificates\" :\n[\"AAAA\",],}", "c"},
	} {
		if err := os.WriteFile(filepath.Join(folder, step.name), []byte(step.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, got := filepath.Split(certificatePolicy(folder)); got != step.want {
			t.Errorf("with %s: got %q, want %q", step.name, got, step.want)
		}
	}
}
