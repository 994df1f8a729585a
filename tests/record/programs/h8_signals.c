// A program with signals of its own. argv[1] says which case.
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "support/work.h"

static volatile sig_atomic_t counts[NSIG];
static sigjmp_buf recovery;
static int *volatile nowhere;

static void count(int number, siginfo_t *info, void *context)
{
	REQUIRE(number != SIGPROF || info->si_code == SI_KERNEL);
	counts[number]++;
	if (number == SIGSEGV)
		siglongjmp(recovery, 1);
}

FRAME static void work(void)
{
	spin(100);
}

static void print_settings(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (!sigaction(number, NULL, &action))
			printf("%d: %d %x %lx\n", number,
			       action.sa_sigaction == count ? 2 : (int)(long)action.sa_handler,
			       action.sa_flags &
				       (SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER),
			       action.sa_mask.__val[0]);
	}
	stack_t stack;
	sigaltstack(NULL, &stack);
	printf("stack %zu %d\n", stack.ss_size, stack.ss_flags);
}

static void use_own_signals(void)
{
	struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigaddset(&action.sa_mask, SIGTRAP);
	sigaction(SIGPROF, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
	while (counts[SIGPROF] < 5)
		work();
	for (volatile int i = 0; i < 200; i++) {
		spin(0.1);
		raise(SIGTRAP);
		__asm__ volatile("int3");
		if (!sigsetjmp(recovery, 1))
			*nowhere = 0;
	}
	printf("%d traps, %d faults\n", counts[SIGTRAP], counts[SIGSEGV]);
}

int main(int argc, char **argv)
{
	print_settings();
	if (!strcmp(argv[1], "own"))
		use_own_signals();
	for (int number = 1; number < NSIG; number++)
		if (!strcmp(argv[1], "default") || !strcmp(argv[1], "ignore"))
			signal(number, *argv[1] == 'd' ? SIG_DFL : SIG_IGN);
	work();
	print_settings();
	fflush(stdout);
	if (!strcmp(argv[1], "breakpoint"))
		__asm__ volatile("int3");
	return 0;
}
