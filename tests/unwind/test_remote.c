// What a read from outside says of a child that runs, wakes, hides or has gone.
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include <cmocka.h>

#include "process/stack.h"

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static struct tk_binaries *binaries;
static struct tk_address_space *space;
static struct tk_remote_stack stack;
static struct tk_remote_thread child;

static void start(void (*body)(void))
{
	pid_t pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		body();
		_exit(0);
	}
	child = (struct tk_remote_thread){pid, -1, -1};
	binaries = tk_binaries_create();
	space = tk_address_space_create(binaries, pid);
}

static int finish(void **state)
{
	if (!waitpid(child.tid, NULL, WNOHANG)) {
		kill(child.tid, SIGKILL);
		waitpid(child.tid, NULL, 0);
	}
	tk_remote_stack_release(&stack);
	tk_address_space_destroy(space);
	tk_binaries_destroy(binaries);
	return 0;
}

static void wait_for(enum tk_remote_state state, long syscall)
{
	time_t deadline = time(NULL) + 60;
	while (tk_remote_stack_read(&stack, space, &child, NULL) != state ||
	       (state == TK_REMOTE_WAITING && stack.syscall != syscall)) {
		assert_true(time(NULL) < deadline);
		usleep(100);
	}
}

static void spin(void)
{
	for (;;)
		KEEP(0);
}

static void a_thread_runs_then_stops_then_is_gone(void **state)
{
	start(spin);
	wait_for(TK_REMOTE_RUNNING, 0);
	assert_int_equal(stack.frames.count, 0);
	// Until it has run for a while, it may stop on its way out of a system call.
	for (struct tk_schedstat counts;
	     tk_remote_schedstat(&child, &counts) && counts.running_ns < 50000000;)
		usleep(100);
	kill(child.tid, SIGSTOP);
	wait_for(TK_REMOTE_WAITING, -1);
	assert_true(stack.frames.count > 0);
	kill(child.tid, SIGKILL);
	wait_for(TK_REMOTE_GONE, 0);
	waitpid(child.tid, NULL, 0);
	assert_int_equal(tk_remote_stack_read(&stack, space, &child, NULL), TK_REMOTE_GONE);
}

static void hide(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	pause();
}

static void H7_a_non_dumpable_process_is_hidden(void **state)
{
	enum {
		NOBODY = 65534
	};
	start(hide);
	bool root = geteuid() == 0;
	assert_true(!root || !seteuid(NOBODY));
	wait_for(TK_REMOTE_HIDDEN, 0);
	struct tk_schedstat schedstat;
	assert_true(tk_remote_schedstat(&child, &schedstat));
	assert_true(!root || !seteuid(0));
}

// libc's own: ASan puts a vfork without unwind tables in front of it.
extern pid_t __vfork(void) __attribute__((returns_twice));

static void wait_in_vfork(void)
{
	pid_t parent = getpid();
	if (!__vfork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() == parent)
			pause();
		_exit(0);
	}
}

// vfork keeps its return address in a register, which /proc shows as an argument.
static void a_parent_in_vfork_is_whole(void **state)
{
	start(wait_in_vfork);
	wait_for(TK_REMOTE_WAITING, SYS_vfork);
	assert_true(stack.whole);
}

// Two stacks of the same shape, at the same addresses, that must never be mixed.
enum {
	DEPTH = 3000
};
#define RECURSE(name)                                                                \
	FRAME void name(int depth)                                                   \
	{                                                                            \
		depth ? name(depth - 1) : (void)usleep(depth + rand_r(&seed) % 200); \
		__asm__ volatile("# " #name ::: "memory");                           \
	}
static unsigned seed;
RECURSE(first)  // NOLINT(misc-no-recursion)
RECURSE(second) // NOLINT(misc-no-recursion)

static void alternate(void)
{
	for (;;) {
		first(DEPTH);
		second(DEPTH);
	}
}

static void S6_a_thread_that_wakes_gives_no_spliced_stack(void **state)
{
	start(alternate);
	int seen[TK_REMOTE_GONE + 1] = {0};
	for (time_t deadline = time(NULL) + 120;
	     seen[TK_REMOTE_WOKE] < 50 || seen[TK_REMOTE_WAITING] < 50;) {
		assert_true(time(NULL) < deadline);
		enum tk_remote_state result = tk_remote_stack_read(&stack, space, &child, NULL);
		seen[result]++;
		if (result != TK_REMOTE_WAITING || stack.syscall != SYS_clock_nanosleep) {
			assert_true(result == TK_REMOTE_WAITING || stack.frames.count == 0);
			sched_yield();
			continue;
		}
		assert_true(stack.whole && stack.frames.count > DEPTH);
		for (size_t i = 10; i < DEPTH; i++)
			assert_true(stack.frames.items[i].frame_key ==
				    stack.frames.items[10].frame_key);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_thread_runs_then_stops_then_is_gone, finish),
		cmocka_unit_test_teardown(a_parent_in_vfork_is_whole, finish),
		cmocka_unit_test_teardown(S6_a_thread_that_wakes_gives_no_spliced_stack, finish),
		cmocka_unit_test_teardown(H7_a_non_dumpable_process_is_hidden, finish),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
