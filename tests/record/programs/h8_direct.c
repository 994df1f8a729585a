// Resets and blocks every signal through syscall(), behind libc's back, as Chromium and some
// runtimes do. Then it forbids itself the processor's clock.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/work.h"

struct kernel_action {
	uint64_t handler, flags, restorer, mask;
};

FRAME static void after_reset(void)
{
	spin(60);
}

FRAME static void while_blocked(void)
{
	spin(60);
}

FRAME static void without_a_clock(void)
{
	for (int i = 0; i < 2500; i++)
		spin_briefly();
}

int main(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct kernel_action action;
		REQUIRE(!syscall(SYS_rt_sigaction, number, NULL, &action, 8));
		printf("%d: %lx\n", number, action.handler);
		syscall(SYS_rt_sigaction, number, &(struct kernel_action){0}, NULL, 8);
	}
	REQUIRE(syscall(SYS_rt_sigaction, SIGTRAP, 8, NULL, 8) && errno == EFAULT);
	REQUIRE(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) && errno == EFAULT);
	after_reset();

	uint64_t mask = UINT64_MAX;
	REQUIRE(!syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, 8));
	while_blocked();
	REQUIRE(!ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &(sigset_t){0}));
	REQUIRE(!syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, 8) &&
		mask >> (SIGTRAP - 1) & 1);

	fflush(stdout);
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	without_a_clock();
	prctl(PR_SET_TSC, PR_TSC_ENABLE);
	return 0;
}
