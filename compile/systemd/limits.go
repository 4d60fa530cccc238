package systemd

import (
	"fmt"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/enforce"
)

// stopGrace is how long a command that is out of time has between SIGTERM and SIGKILL.
const stopGrace = 2 * time.Second

func (c *compiler) limits() {
	limits := c.Limits
	c.problems.Add(enforce.LimitGap(enforce.OutputLimit, limits.OutputSize)...)
	var lines section
	add := func(value int64, controller, format string) {
		if value == 0 {
			return
		}
		lines.add(strings.Fields(fmt.Sprintf(format, value))...)
		if controller != "" {
			c.unit.set("AssertControlGroupController", controller)
		}
	}
	add(int64(limits.Memory.Value), "memory", "MemoryMax=%d MemorySwapMax=0")
	add(int64(limits.Processes.Value), "pids", "TasksMax=%d")
	if cpus := limits.CPUs.Value; cpus > 0 {
		c.unit.set("AssertControlGroupController", "cpu")
		lines.set("CPUQuota", (cpus*100).String()+"%")
	}
	add(enforce.CPUSeconds(limits), "", "LimitCPU=%d")
	add(int64(limits.FileSize.Value), "", "LimitFSIZE=%d")
	add(int64(limits.OpenFiles.Value), "", "LimitNOFILE=%d")
	if wall := limits.WallTime.Value; wall > 0 {
		// A service of Type=oneshot is starting for as long as it runs.
		add(max(wall.Milliseconds(), 1), "", "RuntimeMaxSec=%dms TimeoutStartSec=%[1]dms RuntimeRandomizedExtraSec=0")
		add(stopGrace.Milliseconds(), "", "TimeoutStopSec=%dms KillMode=control-group SendSIGKILL=yes")
	}
	if len(lines) > 0 {
		c.service.paragraph("Limits.")
		c.service.add(lines...)
	}
}
