// Makes the calls listed on standard input, each in a child, and prints "ran", "killed" or an errno.
// Each line is a number and six arguments. The number -2 means getpid through the i386 entry.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
	long number;
	unsigned long a[6];
	prctl(PR_SET_DUMPABLE, 0); // No core files.
	while (scanf("%ld %lu %lu %lu %lu %lu %lu", &number, a, a + 1, a + 2, a + 3, a + 4, a + 5) == 7) {
		if (fork() == 0) {
#ifdef __x86_64__
			if (number == -2) {
				__asm__ volatile("int $0x80" : "=a"(number) : "a"(20L) : "memory");
				_exit(0);
			}
#endif
			// The calls themselves may find no such process, or dislike an argument.
			long result = syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
			_exit(result != -1 || errno == ESRCH || errno == EINVAL ? 0 : errno);
		}
		int status;
		if (wait(&status) < 0) return 2;
		if (WIFSIGNALED(status)) puts(WTERMSIG(status) == SIGSYS ? "killed" : "crashed");
		else if (WEXITSTATUS(status) == 0) puts("ran");
		else printf("%d\n", WEXITSTATUS(status));
	}
	return 0;
}
