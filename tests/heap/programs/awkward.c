// Allocates where a profiler's hooks could do harm, and prints what it sees.
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "heap/programs/site.h"

static void cycle(size_t size)
{
	void *block = malloc(size);
	KEEP(block);
	free(block);
}

static void cycle_mapping(void)
{
	munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
}

static void keeps_errno_and_flags(void)
{
	cycle(100);
	errno = EDOM;
	feclearexcept(FE_ALL_EXCEPT);
	for (int i = 0; i < 2000; i++)
		cycle(100);
	cycle_mapping();
	printf("errno %d\nflags %d\n", errno, fetestexcept(FE_ALL_EXCEPT));
}

static volatile sig_atomic_t handled;

// glibc bears this for as long as the two sizes stay in their own lists of its thread cache.
SITE void in_handler(int number)
{
	cycle(500);
	cycle_mapping();
	handled++;
}

static void reenters_from_handlers(void)
{
	cycle(100);
	cycle(500);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = in_handler}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	while (handled < 100) {
		cycle(100);
		cycle_mapping();
	}
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

SITE void on_small_stack(void)
{
	for (int i = 0; i < 100; i++)
		cycle(100);
	cycle_mapping();
}

static void uses_small_stack(void)
{
	static ucontext_t outer, inner;
	const size_t page = 4096, size = 2 * page;
	char *guard = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(guard + page, size, PROT_READ | PROT_WRITE);
	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = size};
	inner.uc_link = &outer;
	makecontext(&inner, on_small_stack, 0);
	swapcontext(&outer, &inner);
}

static _Atomic int stops;
static void *_Atomic passed;

// Each frees what the other has allocated.
SITE void *in_thread(void *unused)
{
	while (!stops) {
		free(atomic_exchange(&passed, malloc(3000)));
		cycle_mapping();
	}
	return NULL;
}

static void forks_among_threads(void)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, in_thread, NULL);
	for (int i = 0, status; i < 8; i++) {
		if (!fork()) {
			free(passed);
			on_small_stack();
			_exit(7);
		}
		wait(&status);
		printf("child %d\n", status);
	}
	stops = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	free(passed);
}

int main(void)
{
	keeps_errno_and_flags();
	reenters_from_handlers();
	uses_small_stack();
	forks_among_threads();
	return 0;
}
