package shell

import "testing"

func TestStandInKeysWithholdNothingElse(t *testing.T) {
	secrets := Secrets{Keys: []string{"ollama", "lm-studio"}}
	if secrets.withholds("USER", "ollama", false) || secrets.withholds("PATH", "/opt/lm-studio/bin", false) ||
		len(secrets.Masker(nil).Find("ollama lm-studio")) > 0 {
		t.Error("a stand-in was taken for a secret")
	}
}
