// Compiles rules from standard input with libseccomp, and writes the BPF to standard output.
// The first line is: architecture, default action, optimisation level.
// Each further line is: name, action, count, then index, operator and two values for each comparison.
#include <seccomp.h>
#include <stdio.h>
#include <string.h>

int main(void) {
	char name[64];
	unsigned arch, fallback, level, action, count;
	if (scanf("%u %u %u", &arch, &fallback, &level) != 3) return 2;
	scmp_filter_ctx filter = seccomp_init(fallback);
	if (arch != seccomp_arch_native() && (seccomp_arch_add(filter, arch) || seccomp_arch_remove(filter, SCMP_ARCH_NATIVE))) return 2;
	if (seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, level)) return 2;
	while (scanf("%63s %u %u", name, &action, &count) == 3 && count <= 6) {
		struct scmp_arg_cmp args[6];
		for (unsigned i = 0; i < count; i++)
			if (scanf("%u %u %lu %lu", &args[i].arg, &args[i].op, &args[i].datum_a, &args[i].datum_b) != 4) return 2;
		// Runtimes skip these two kinds of rule.
		int number = seccomp_syscall_resolve_name(name);
		if (number == __NR_SCMP_ERROR || action == fallback) continue;
		int failure = seccomp_rule_add_array(filter, action, number, count, args);
		if (failure) return fprintf(stderr, "%s: %s\n", name, strerror(-failure)), 1;
	}
	return seccomp_export_bpf(filter, 1) != 0;
}
