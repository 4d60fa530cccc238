// Package inner is the first process of every sandbox. The runner starts its
// own binary again, as [reexec.InnerStage], to be the sandbox's PID 1.
//
// The stage reads one [Spec] from its control socket, starts the command, and
// stays as its parent: it delivers signals, reports stops and the exit status,
// and keeps the wall-time limit, and if asked the one on memory. It exits when the
// command ends or the control socket closes, even by the runner being killed,
// and the kernel then kills whatever is left in the PID namespace.
//
// If the policy has hosts or ports, the stage also makes sockets in the sandbox's
// network namespace for the runner, which listens and connects with them from outside.
//
// Before it starts the command, it checks that each mount shows the file that the runner meant.
//
// Between fork and exec the command's process does this, in this order:
//
//  1. joins its cgroups, so that the stage is not counted against the limits;
//  2. takes a process group of its own, and the terminal's foreground;
//  3. moves its streams to descriptors 0 to 2 (all others close on exec);
//  4. sets no_new_privs and enters the Landlock domain;
//  5. lowers its resource limits;
//  6. installs the supervisor's filter, if there is one, and sends it the listener;
//  7. moves its activated sockets, if it has any, to the descriptors from 3 on;
//  8. installs the syscall filter, which so has to allow nothing but execve.
//
// The stage is outside those restrictions, so the command must not be able to
// drive it: it is not dumpable, which rules out ptrace and /proc/1/mem, and it
// is outside the Landlock domain, which rules them out a second time.
//
// Under the landlock backend there is no PID namespace. The stage is then a subreaper, and kills its
// descendants itself. It also makes and removes the command's temporary directory, and drops all capabilities.
//
// On macOS the stage runs outside the sandbox, as the parent of sandbox-exec,
// and of the list above does only 2, 3 and 5.
//
// Go initialises packages in the order of their import paths, each as soon as its imports are
// ready. This one imports little, and nothing that comes late in that order, such as path/filepath.
// So the stage takes over before the parser and the linter have had their turn, which every sandbox would pay for.
package inner
