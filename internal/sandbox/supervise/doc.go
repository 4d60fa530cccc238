// Package supervise enforces, on Linux, the protections inside a grant by the names that files have when
// a call is made, which mounts cannot. It also puts access to the user, and observes runs.
//
// A [Supervisor] is told of system calls through seccomp. The arguments of a waiting call can still
// change, so a call is let continue only where Landlock decides it rightly whatever they become.
// Landlock leaves the command the right to write only where nothing is protected. It cannot do
// that for reading, which executing needs, nor for attributes. The supervisor makes all other
// calls itself, in four steps:
//
//  1. It copies the arguments, once.
//  2. It looks the path up in the command's own mounts, and holds the file or its directory open.
//  3. It has the kernel name what it holds, and judges that name with [policy.Resolved.Look].
//  4. It makes the call on what it holds, with the command's umask and no capabilities.
//
// No rename may take a file out of a protection or into one. So an existing file needs no lock
// between steps 3 and 4, and a new name only has to keep renames out, those of other sandboxes too.
//
// The kernel judges an open under /proc, and of most devices, by who makes it. Those are left to the
// inner stage, which has the command's namespaces and credentials.
//
// Where [Sockets] asks for it, it also makes connect, listen and sends, on a copy of the command's socket.
// A socket file is reached through the descriptor that was judged.
//
// If the supervisor ends, every supervised call fails. The kernel memory of what it
// makes counts against the runner's cgroup.
//
// A [Watcher] is for runs in which mounts still hold protections.
package supervise
