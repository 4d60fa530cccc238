package run_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/run"
)

func TestOnlyRunsOwnEntryOpensAbstractSockets(t *testing.T) {
	if !inner.KernelLandlock().RestrictsAbstractSockets() {
		t.Skip("this kernel cannot close abstract sockets")
	}
	testenv.Tool(t, "python3")
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		name := "cordonc-test-" + rand.Text()
		listener := must(net.Listen("unix", "@"+name))
		defer listener.Close()
		connect := fmt.Sprintf(`import socket; socket.socket(socket.AF_UNIX).connect("\0%s")`, name)
		s.Policy = s.Policy.WithAllowNetwork(true).WithAcceptGaps("abstract-sockets", "bwrap:abstract-sockets", "oci:abstract-sockets")
		s.expect(s.command("python3", "-Sc", connect), 1, "not permitted")
		s.Policy = s.Policy.WithAcceptGaps("run:abstract-sockets")
		s.expect(s.command("python3", "-Sc", connect), 0, "^$")
	})
}

// oldRuntime is runc as it was before it knew the recursive mount options: it gets them under names that it does not know.
const oldRuntime = `#!/bin/sh
PATH=/usr/bin:/bin
sed -i -E 's/"(rro|rnosuid|rnodev)"/"\1-unknown"/g' "$5/config.json"
exec %s "$@"
`

func TestARuntimeWithoutReadOnlyMountsDoesNotStart(t *testing.T) {
	t.Parallel()
	runc := testenv.OCIRuntime(t)
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		s, bin := newSandbox(t, run.OCI, user), testenv.Dir(t)
		s.expect(s.sh("echo ran"), 0, "^ran\n$")
		check(os.WriteFile(filepath.Join(bin, "runc"), fmt.Appendf(nil, oldRuntime, runc), 0o755))
		s.env = append(s.env, "PATH="+bin+":/usr/bin:/bin")
		s.expect(s.sh("echo ran"), 125, "^[^\n]*too old to make mounts read-only")
	})
}
