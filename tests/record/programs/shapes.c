// Works under stacks of awkward shapes. argv[1] says which.
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "support/work.h"

FRAME static void leaf(void)
{
	spin(100);
}

FRAME static void recurse(long depth) // NOLINT(misc-no-recursion)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		leaf();
	STAY;
}

FRAME static void huge_frame(void)
{
	volatile char frame[1 << 20];
	frame[0] = 1;
	leaf();
	frame[1] = frame[0];
}

FRAME static void realigned(int size)
{
	volatile _Alignas(256) char fixed[64];
	volatile char varying[size];
	fixed[0] = varying[0] = 1;
	leaf();
	fixed[0] += varying[0];
}

FRAME static void inner_handler(int number)
{
	leaf();
	STAY;
}

FRAME static void outer_handler(int number)
{
	raise(SIGUSR2);
	STAY;
}

FRAME static int compare(const void *a, const void *b)
{
	leaf();
	return 0;
}

FRAME static void read_clocks(void)
{
	FOR_CPU_MS(100, STAY);
}

FRAME static void call_through_plt(void)
{
	for (int i = 0; i < 1000; i++) {
		const char *volatile text = "";
		volatile size_t length = strlen(text);
		(void)length;
	}
}

FRAME static void jumps_to_leaf(void)
{
	leaf();
}

FRAME static _Noreturn void never_returns(void)
{
	leaf();
	_exit(0);
}

FRAME static void ends_in_a_call(void)
{
	never_returns();
}

// On no stack, and each within a page.
static _Alignas(1024) ucontext_t home, away;

FRAME static void bounce(void)
{
	for (;;)
		swapcontext(&away, &home);
}

// Samples gather at the loads that miss the cache.
FRAME static void switch_slowly(void)
{
	__asm__ volatile("clflush %0" : : "m"(away.uc_mcontext.gregs[REG_R12]));
	swapcontext(&home, &away);
}

FRAME static void switch_stacks(void)
{
	static char stack[64 << 10];
	getcontext(&away);
	away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	makecontext(&away, bounce, 0);
	FOR_CPU_MS(300, switch_slowly());
}

// Neither has a true unwind table, and both leave junk in the frame pointer.
void no_table(long rounds);
void wrong_table(long rounds);
#define JUNK_LOOP                                                                                \
	"push %rbp; push $-1; movabs $0x7ffdeadbeef0, %rbp; 1: dec %rdi; jnz 1b; pop %rax; pop " \
	"%rbp; ret\n"
__asm__(".pushsection .text\n"
	".type no_table, @function; no_table:\n" JUNK_LOOP ".size no_table, . - no_table\n"
	".type wrong_table, @function; wrong_table: .cfi_startproc; .cfi_def_cfa %rbp, "
	"16\n" JUNK_LOOP ".cfi_endproc; .size wrong_table, . - wrong_table\n"
	".popsection\n");

int main(int argc, char **argv)
{
	const char *shape = argv[1];
	signal(SIGUSR1, outer_handler);
	signal(SIGUSR2, inner_handler);
	if (!strcmp(shape, "deep"))
		recurse(strtol(argv[2], NULL, 10));
	else if (!strcmp(shape, "huge"))
		huge_frame();
	else if (!strcmp(shape, "realigned"))
		realigned(argc * 100);
	else if (!strcmp(shape, "handlers"))
		raise(SIGUSR1);
	else if (!strcmp(shape, "callback"))
		qsort(argv, 2, sizeof *argv, compare);
	else if (!strcmp(shape, "vdso"))
		read_clocks();
	else if (!strcmp(shape, "plt"))
		FOR_CPU_MS(100, call_through_plt());
	else if (!strcmp(shape, "tail"))
		jumps_to_leaf();
	else if (!strcmp(shape, "noreturn"))
		ends_in_a_call();
	else if (!strcmp(shape, "switch"))
		switch_stacks();
	else if (!strcmp(shape, "no_table"))
		FOR_CPU_MS(100, no_table(100000));
	else if (!strcmp(shape, "wrong_table"))
		FOR_CPU_MS(100, wrong_table(100000));
	return 0;
}
