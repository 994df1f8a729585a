// under_filter VERDICT NUMBER... -- COMMAND...: runs a command under a seccomp filter that gives
// those system calls that verdict, such as 0x80000000 to kill the process, and allows all others.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/work.h"

int main(int argc, char **argv)
{
	uint32_t verdict = (uint32_t)strtoul(*++argv, NULL, 0);
	struct sock_filter rules[256] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *end = rules + 1;
	while (strcmp(*++argv, "--") != 0) {
		uint32_t number = (uint32_t)strtoul(*argv, NULL, 0);
		*end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
		*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
	}
	*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = {(unsigned short)(end - rules), rules};
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	execvp(argv[1], argv + 1);
	return 127;
}
