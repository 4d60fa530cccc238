package platforms

import (
	"os"
	"path"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types from source takes a small part of the time of "make cross", which compiles every dependency again.
func TestTypesCheckOnOtherPlatforms(t *testing.T) {
	for _, platform := range []string{"linux/arm64", "darwin/arm64", "windows/amd64"} {
		t.Run(platform, func(t *testing.T) {
			loaded, err := packages.Load(&packages.Config{
				Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
				Dir:  "../../..",
				Env:  append(os.Environ(), "GOOS="+path.Dir(platform), "GOARCH="+path.Base(platform), "CGO_ENABLED=0"),
			}, "./...")
			if err != nil || len(loaded) == 0 {
				t.Fatalf("%d packages were loaded: %v", len(loaded), err)
			}
			for p := range packages.Postorder(loaded) {
				for _, problem := range p.Errors {
					t.Error(problem)
				}
			}
		})
	}
}
