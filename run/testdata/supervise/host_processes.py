import fcntl, resource, signal, subprocess


def refused(call, *args):
    try:
        call(*args)
    except OSError as e:
        assert e.errno in (EPERM, EACCES, EROFS, ENOSYS), (call, args, e)
    else:
        assert False, (call, args, "succeeded")


child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
for act in [
    lambda pid: os.kill(pid, 0),
    lambda pid: os.killpg(os.getpgid(pid), 0),
    lambda pid: checked(libc.tgkill(pid, pid, 0)),
    lambda pid: checked(libc.sigqueue(pid, 0, None)),
    lambda pid: os.setpriority(os.PRIO_PROCESS, pid, 19),
    lambda pid: os.sched_setaffinity(pid, os.sched_getaffinity(0)),
    lambda pid: os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0)),
    lambda pid: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)),
    lambda pid: read("/proc/%d/environ" % pid),
    lambda pid: os.open("/proc/%d/mem" % pid, os.O_RDONLY),
    lambda pid: os.listdir("/proc/%d/cwd" % pid),
]:
    act(child.pid)
    refused(act, int(sys.argv[1]))
    refused(act, os.getppid())
refused(lambda: signal.pidfd_send_signal(os.pidfd_open(int(sys.argv[1])), 0))
refused(write, "/proc/%s/oom_score_adj" % sys.argv[1], "1000")
child.kill()

assert "CapPrm:\t0000000000000000" in read("/proc/self/status")
for call in lambda: libc.shmget(0, 4096, 0o600), lambda: libc.semget(0, 1, 0o600), lambda: libc.msgget(0, 0o600), lambda: libc.mq_open(b"/absent", 0):
    fails(ENOSYS, lambda: checked(call()))
