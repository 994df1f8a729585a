// Sets a seccomp filter that kills on every call that this program does not itself make, and goes
// on. argv[1] is how: prctl, seccomp, no_signals, no_getpid or strict. It then runs argv[2], which
// may be itself.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// It reads no clock, which strict mode would forbid.
FRAME static void *confined_work(void *unused)
{
	for (int i = 0; i < 2500; i++)
		spin_briefly();
	return NULL;
}

static void set_filter(const char *how)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(rt_sigreturn),
		ALLOW(getpid),
		ALLOW(read),
		ALLOW(write),
		ALLOW(openat),
		ALLOW(close),
		ALLOW(newfstatat),
		ALLOW(fstat),
		ALLOW(mmap),
		ALLOW(munmap),
		ALLOW(mprotect),
		ALLOW(madvise),
		ALLOW(brk),
		ALLOW(clone),
		ALLOW(clone3),
		ALLOW(futex),
		ALLOW(rseq),
		ALLOW(set_robust_list),
		ALLOW(rt_sigaction),
		ALLOW(rt_sigprocmask),
		ALLOW(getrandom),
		ALLOW(getcwd),
		ALLOW(wait4),
		ALLOW(exit),
		ALLOW(exit_group),
		ALLOW(execve),
		ALLOW(access),
		ALLOW(pread64),
		ALLOW(arch_prctl),
		ALLOW(set_tid_address),
		ALLOW(prlimit64),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	if (!strcmp(how, "no_signals"))
		rules[1].k = SYS_read;
	if (!strcmp(how, "no_getpid"))
		rules[3].k = SYS_read;
	struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(!strcmp(how, "prctl") ? !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
				      : !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter));
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return puts("second image") < 0;
	if (!strcmp(argv[1], "strict")) {
		REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
		confined_work(NULL);
		syscall(SYS_exit, write(1, "strict\n", 7) != 7);
	}
	set_filter(argv[1]);
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	confined_work(NULL);
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, confined_work, NULL) && !pthread_join(thread, NULL));
	void *library = dlopen("./libfirst.so", RTLD_NOW);
	REQUIRE(library && !dlclose(library));
	int status;
	if (!fork())
		_exit(execl(argv[2], argv[2], NULL));
	REQUIRE(wait(&status) > 0 && !status);
	return 0;
}
