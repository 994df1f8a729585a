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
	spin(150);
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

enum {
	ALIGNMENT_CHECK = 1 << 18
};

static void note_flags(int number)
{
	counts[number] = !!(__builtin_ia32_readeflags_u64() & ALIGNMENT_CHECK);
}

FRAME static void check_alignment(void)
{
	struct sigaction action = {.sa_handler = note_flags, .sa_flags = SA_ONSTACK};
	sigaction(SIGTRAP, &action, NULL);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | ALIGNMENT_CHECK);
	for (volatile long i = 0; i < 200000000; i++)
		continue;
	__asm__ volatile("int3");
	unsigned long long flags = __builtin_ia32_readeflags_u64();
	__builtin_ia32_writeeflags_u64(flags & ~(unsigned long long)ALIGNMENT_CHECK);
	printf("checked in the handler: %d, after it: %d\n", counts[SIGTRAP],
	       !!(flags & ALIGNMENT_CHECK));
	signal(SIGTRAP, SIG_DFL);
}

int main(int argc, char **argv)
{
	print_settings();
	if (!strcmp(argv[1], "own"))
		use_own_signals();
	if (!strcmp(argv[1], "aligned"))
		check_alignment();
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
