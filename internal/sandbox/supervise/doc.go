// Package supervise enforces, on Linux, the parts of a policy that mounts cannot:
// names that the command must not create, access that is put to the user, and
// protected files that the host replaces during a run. It also observes runs.
//
// A [Supervisor] is told of system calls through seccomp. The arguments of a
// waiting call can still change, so a call is let continue only where mounts and
// Landlock decide it rightly whatever they become. For that, Landlock takes from
// the command every right that the supervisor judges. A call that needs such a
// right is made for it: its arguments are copied once, resolved in the command's
// own view to a directory that is held open, judged by that directory's name,
// and carried out with the command's umask and no capabilities.
//
// One thread makes all those calls, so no name changes between a judgement and
// its call. If that thread ends, every supervised call fails.
//
// What is made for the command is not subject to a Landlock domain that the
// command adds itself, and its kernel memory counts against the runner's cgroup.
package supervise
