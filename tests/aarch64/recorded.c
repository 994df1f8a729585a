// Works on two threads and in a handler on a stack of its own, and jumps out of a function.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "support/work.h"

static char own_stack[1 << 16];
static volatile sig_atomic_t handled;
static jmp_buf back;

FRAME static void on_main(void)
{
	spin(300);
	longjmp(back, 1);
}

FRAME static void on_thread(void)
{
	spin(300);
}

FRAME static void *work(void *unused)
{
	on_thread();
	STAY;
	return NULL;
}

FRAME static void on_signal(int number, siginfo_t *info, void *context)
{
	char *here = __builtin_frame_address(0);
	spin(300);
	handled =
		info->si_signo == number && here > own_stack && here < own_stack + sizeof own_stack;
}

int main(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, work, NULL) && !pthread_join(thread, NULL));
	if (!setjmp(back))
		on_main();
	else
		puts("jumped 1");

	REQUIRE(!sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL));
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
	printf("handled %d\n", handled);
}
