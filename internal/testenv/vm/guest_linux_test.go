package vm

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

//go:embed image.sh
var imageScript string

// guest is a release of Debian, with the kernel of that or another release, on a processor.
type guest struct {
	name, suite, kernelSuite, arch string
	steps                          []step
}

// image returns the directory of the guest's kernel and root, and builds them unless they are cached.
func (g guest) image(t *testing.T) string {
	cache, err := os.UserCacheDir()
	check(t, err)
	dir := filepath.Join(cache, "cordonc-vm", fmt.Sprintf("%s-%.4x", g.name, sha256.Sum256([]byte(imageScript))))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	t.Logf("building %s", dir)
	check(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	build := []string{"sh", "image.sh", g.suite, g.kernelSuite, g.arch, dir}
	if os.Geteuid() != 0 {
		build = append([]string{"sudo", "--preserve-env=DEBIAN_MIRROR"}, build...)
	}
	execute(t, exec.Command(build[0], build[1:]...))
	return dir
}

// hasKVM is true only with the processor's help. A /dev/kvm without that, as under PVM, boots no ordinary kernel.
func (g guest) hasKVM() bool {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	const readWrite = 6
	return g.arch == runtime.GOARCH && syscall.Access("/dev/kvm", readWrite) == nil &&
		(g.arch == "arm64" || regexp.MustCompile(`\b(vmx|svm)\b`).Match(cpu))
}

// boot starts the guest on a job's disk, and returns its console. The guest ends with the test.
func (g guest) boot(ctx context.Context, t *testing.T, image, job string) *bufio.Scanner {
	program, machine, cpu, console := "qemu-system-x86_64", "q35", "Nehalem", "ttyS0"
	if g.arch == "arm64" {
		program, machine, cpu, console = "qemu-system-aarch64", "virt", "cortex-a72", "ttyAMA0"
	}
	accelerator, cores := "tcg", "1"
	if g.hasKVM() {
		accelerator, cores, cpu = "kvm", "2", "host"
	}
	// A comma in an option's value is doubled.
	drive := func(file string) string { return "format=raw,snapshot=on,file=" + strings.ReplaceAll(file, ",", ",,") }
	qemu := exec.CommandContext(ctx, program, "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-machine", machine, "-accel", accelerator, "-cpu", cpu, "-smp", cores, "-m", "3G",
		"-drive", "if=none,id=root,"+drive(image+"/root.img"), "-device", "nvme,drive=root,serial=root",
		"-drive", "if=virtio,"+drive(job), "-kernel", image+"/vmlinuz",
		"-append", "console="+console+" root=/dev/nvme0n1 rootwait rw panic=-1 quiet loglevel=1 mitigations=off norandmaps cryptomgr.notests"+
			" systemd.getty_auto=no systemd.mask=serial-getty@"+console+".service systemd.show_status=no init=/bin/sh -- -c"+
			` "/sbin/modprobe -a virtio_pci virtio_blk; busybox mount -t devtmpfs dev /dev; mkdir -p /opt/job;`+
			` busybox mount -t ext4 /dev/vda /opt/job; exec sh /opt/job/boot.sh"`)
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := qemu.StdoutPipe()
	check(t, err)
	qemu.Stderr = qemu.Stdout
	check(t, qemu.Start())
	t.Cleanup(func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
	})
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 16<<20)
	return lines
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func execute(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
