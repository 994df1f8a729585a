// Code that is hard to unwind. It is built with -O2 -fomit-frame-pointer and bound lazily.
#include "scenes.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

#define SCENE __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

void scenes_without_tables(void (*callback)(void));

SCENE static void leaf(void)
{
	for (int i = 0; i < 5; i++)
		KEEP(i);
}

SCENE static int compare(const void *a, const void *b)
{
	leaf();
	return *(const int *)a - *(const int *)b;
}

SCENE static void libc_callback(void)
{
	int numbers[] = {5, 3, 4, 1, 2};
	char text[32];
	qsort(numbers, 5, sizeof *numbers, compare);
	KEEP(snprintf(text, sizeof text, "%d %g", numbers[0], numbers[1] / 3.0));
}

SCENE static void vdso(void)
{
	struct timespec now;
	KEEP(clock_gettime(CLOCK_MONOTONIC, &now));
	KEEP(time(NULL));
}

// With both alloca and an aligned local, gcc describes the frame by expressions.
SCENE static void realigned(size_t size)
{
	_Alignas(64) char aligned[64];
	KEEP(aligned);
	KEEP(alloca(size));
	leaf();
	KEEP(aligned);
}

SCENE static void with_alloca(size_t size)
{
	KEEP(size);
	char *bytes = alloca(size);
	KEEP(bytes);
	realigned(size);
	scenes_without_tables(leaf);
	KEEP(bytes);
}

SCENE static void tail_call(void)
{
	KEEP(0);
	leaf();
}

static jmp_buf escape;

SCENE _Noreturn static void never_returns(void)
{
	leaf();
	longjmp(escape, 1);
}

SCENE static void ends_in_a_call(void)
{
	KEEP(0);
	never_returns();
}

SCENE static void jump_out(void)
{
	if (!setjmp(escape))
		ends_in_a_call();
}

void (*scenes_on_signal)(void) = leaf;

SCENE static void inner_handler(int number)
{
	scenes_on_signal();
	vdso();
	KEEP(number);
}

SCENE static void outer_handler(int number)
{
	scenes_on_signal();
	KEEP(raise(SIGUSR2));
}

static ucontext_t home;
static ucontext_t away;

SCENE static void coroutine(void)
{
	leaf();
	swapcontext(&away, &home);
	with_alloca(32);
	KEEP(0);
}

SCENE static void switch_contexts(void)
{
	static char stack[1 << 20];
	getcontext(&away);
	away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	away.uc_link = &home;
	makecontext(&away, coroutine, 0);
	swapcontext(&home, &away);
	KEEP(swapcontext(&home, &away));
}

void scenes_prepare(void)
{
	static char stack[1 << 20];
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = SA_ONSTACK},
		  NULL);
}

void scenes_play(void)
{
	static volatile size_t size = 100;
	libc_callback();
	vdso();
	with_alloca(size);
	tail_call();
	jump_out();
	raise(SIGUSR1);
	switch_contexts();
	KEEP(0);
}
