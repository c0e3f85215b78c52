package secret

import "testing"

func TestPatchScannerSkipsBinaryFiles(t *testing.T) {
	const (
		binary = "diff --git a/b b/b\nGIT binary patch\nliteral 9\nz;sk-a1B2c3D4e5F6g7H8i9;\n\n"
		text   = "diff --git a/t b/t\n@@ -0,0 +1,2 @@\n+GIT binary patch\n+key=sk-a1B2c3D4e5F6g7H8i9"
	)
	for patch, want := range map[string]bool{binary: false, text: true, binary + text: true} {
		for size := 1; size <= len(patch); size++ {
			scanner := New().PatchScanner()
			for at := 0; at < len(patch); at += size {
				_, _ = scanner.Write([]byte(patch[at:min(at+size, len(patch))]))
			}
			if got := scanner.Found(); got != want {
				t.Fatalf("in pieces of %d bytes, Found() = %v for %q", size, got, patch)
			}
		}
	}
}
