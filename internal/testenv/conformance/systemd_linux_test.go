package conformance

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/systemd"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv"
)

func TestSystemdAgreesWithDecide(t *testing.T) {
	testenv.RequireGuestManager(t)
	testenv.EachUser(t, func(t *testing.T, user testenv.User) { newRig(t, compile.Systemd, user).proveCases() })
}

// runAsService has the manager run the probe, in a unit whose own settings would open the host's files.
func (r rig) runAsService(planned *enforce.Plan, attempts []attempt) (outcomes []outcome, warnings diag.List, err error) {
	dropIn, warnings := systemd.DropIn(planned, compile.Launch{Command: []string{r.probe, probeArgument}})
	r.check(errorsButGaps(warnings))
	var in bytes.Buffer
	r.check(gob.NewEncoder(&in).Encode(attempts))
	settings := fmt.Sprintf("Type=oneshot\nUser=%d\nProtectSystem=strict\nReadWritePaths=/\nBindPaths=/tmp\n", r.user.UID)
	output, err := testenv.NewService(r.T, settings, dropIn, in.Bytes()).Start()
	if err == nil {
		err = gob.NewDecoder(strings.NewReader(output)).Decode(&outcomes)
	}
	return outcomes, warnings, err
}
