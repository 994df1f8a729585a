// Interrupts the scenes, by a timer or after every instruction, and walks each stack twice: as
// tokay does and with libunwind. Prints what it counted, and each stack that is broken or differs.
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "../own_process.h"
#include "scenes.h"

enum {
	MAX_DEPTH = 64
};

struct stack {
	uint64_t pcs[MAX_DEPTH];
	int depth;
	bool whole;
};

static struct tk_unwind_target *target;
static volatile int samples;
static int whole;
static int compared;
static int agreed;

static void walk_with_tokay(const ucontext_t *context, struct stack *out)
{
	struct tk_regs regs;
	struct tk_walk walk;
	tk_regs_from_context(context, &regs);
	tk_walk_start(&walk, target, &regs);
	while (out->depth < MAX_DEPTH && tk_walk_next(&walk))
		out->pcs[out->depth++] = walk.frame_key;
	out->whole = walk.end == TK_WALK_OUTERMOST && !walk.guessed;
}

// libunwind guesses where there is no table, so such a stack does not count as walked.
static void walk_with_libunwind(ucontext_t *context, struct stack *out)
{
	unw_cursor_t cursor;
	unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
	while (!out->whole && out->depth < MAX_DEPTH) {
		unw_proc_info_t info;
		if (unw_get_proc_info(&cursor, &info) || info.end_ip - info.start_ip <= 1)
			return;
		unw_get_reg(&cursor, UNW_REG_IP, &out->pcs[out->depth++]);
		extern char _start[];
		out->whole = info.start_ip == (uintptr_t)_start;
		if (!out->whole && unw_step(&cursor) <= 0)
			return;
	}
}

static bool agree(const struct stack *ours, const struct stack *theirs)
{
	for (int i = 0; i < ours->depth; i++)
		if (theirs->pcs[i] - ours->pcs[i] > 1) // We count a return address less one.
			return false;
	return ours->depth == theirs->depth;
}

static void print(const char *title, const struct stack *stack)
{
	fprintf(stderr, "%s:", title);
	for (int i = 0; i < stack->depth; i++)
		fprintf(stderr, " %lx", stack->pcs[i]);
	fprintf(stderr, "\n");
}

// A coroutine that is being entered for the first time has no frame yet, and the old one is gone.
static bool is_entering_coroutine(const struct stack *stack)
{
	Dl_info info;
	return stack->depth == 1 && dladdr((void *)stack->pcs[0], &info) && info.dli_sname &&
	       !strcmp(info.dli_sname, "swapcontext");
}

static void on_interrupt(int number, siginfo_t *info, void *context)
{
	struct stack ours = {0};
	struct stack theirs = {0};
	walk_with_tokay(context, &ours);
	if (is_entering_coroutine(&ours))
		ours.whole = true;
	ucontext_t copy = *(ucontext_t *)context;
	walk_with_libunwind(&copy, &theirs);

	samples++;
	whole += ours.whole;
	compared += theirs.whole;
	agreed += theirs.whole && agree(&ours, &theirs);
	if (!ours.whole || (theirs.whole && !agree(&ours, &theirs))) {
		print("tokay", &ours);
		print("libunwind", &theirs);
	}
}

static void play_under_timer(void)
{
	while (samples < 1500) {
		int before = samples;
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + before % 30},
			  NULL);
		while (samples == before)
			scenes_play();
	}
}

// With the trap flag set, each instruction raises SIGTRAP. A signal handler starts without it.
void flip_trap_flag(void);
__asm__(".text\n"
	"flip_trap_flag: .cfi_startproc\n"
	"	pushfq; .cfi_adjust_cfa_offset 8\n"
	"	xorq $0x100, (%rsp)\n"
	"	popfq; .cfi_adjust_cfa_offset -8\n"
	"	ret; .cfi_endproc\n");

static void play_step_by_step(void)
{
	scenes_on_signal = flip_trap_flag;
	flip_trap_flag();
	scenes_play();
	flip_trap_flag();
}

int main(int argc, char **argv)
{
	scenes_prepare();
	target = own_process_scan();
	struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO};
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	if (argc > 1 && !strcmp(argv[1], "step"))
		play_step_by_step();
	else
		play_under_timer();
	printf("{\"samples\": %d, \"whole\": %d, \"compared\": %d, \"agreed\": %d}\n", samples,
	       whole, compared, agreed);
	return 0;
}
