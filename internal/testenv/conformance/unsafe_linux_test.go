package conformance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/testenv"
)

// buildUnsafe builds this test again, with a supervisor that judges an open for reading and then lets
// the kernel repeat it. The change exists only in an overlay, so the product has no switch for it.
func (r rig) buildUnsafe() {
	const handOver = "func (w *worker) give(fd int) (err error) {"
	file, err := filepath.Abs("../../sandbox/supervise/open_linux.go")
	r.check(err)
	source, err := os.ReadFile(file)
	r.check(err)
	before, after, found := strings.Cut(string(source), handOver)
	if !found {
		r.Fatalf("%s no longer has %q", file, handOver)
	}
	dir := r.TempDir()
	r.check(os.WriteFile(dir+"/open.go", []byte(before+handOver+"if w.call.onlyReads() { return errContinue };"+after), 0o644))
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {file: dir + "/open.go"}})
	r.check(err)
	r.check(os.WriteFile(dir+"/overlay.json", overlay, 0o644))
	r.check(os.Remove(r.probe))
	if output, err := exec.Command(testenv.Tool(r, "go"), "test", "-c", "-vet=off", "-overlay", dir+"/overlay.json", "-o", r.probe).CombinedOutput(); err != nil {
		r.Fatalf("%v: %s", err, output)
	}
}

func TestLiveProofFailsIfAnOpenIsContinued(t *testing.T) {
	r := newRig(t, compile.Bwrap, testenv.Caller())
	r.buildUnsafe()
	// The first batch is nearly always enough. The rest are for a busy machine.
	for first := 0; first < 200*batchSize; first += batchSize {
		found := r.proveLive(first, first+batchSize, true, map[string]int{})
		if slices.ContainsFunc(found, func(fault string) bool { return strings.Contains(fault, canaryWasRead) }) {
			t.Logf("%d of the cases from %d to %d failed", len(found), first, first+batchSize-1)
			return
		}
	}
	t.Error("no canary was read")
}
