package shell

import "os"

const keptPattern = "protected-*.patch"

// CreateKept makes a new file for a patch in the spill folder dir. Unlike output,
// it is never pruned or collected, since it may hold a person's work.
func CreateKept(dir string) (*os.File, error) {
	folder, err := openSpillFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	file, _, err := createMatching(folder, keptPattern)
	return file, err
}
