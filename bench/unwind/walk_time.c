// Usage: bench_unwind cached|uncached|libunwind|outside DEPTH
//
// Prints the CPU seconds that one walk takes, and its number of frames.
#define UNW_LOCAL_ONLY
#include <fcntl.h>
#include <libunwind.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "process/stack.h"
#include "unwind/own_process.h"

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static struct tk_unwind_target *target;
static struct tk_regs regs;
static void *frames[4096];
static size_t (*walker)(void);

static size_t walk_cached(void)
{
	struct tk_walk walk;
	size_t count = 0;
	for (tk_walk_start(&walk, target, &regs); count < TK_COUNT(frames) && tk_walk_next(&walk);)
		frames[count++] = (void *)walk.frame_key;
	return walk.end == TK_WALK_OUTERMOST ? count : 0;
}

// Every frame, even of a recursion, is looked up as if for the first time.
static size_t walk_uncached(void)
{
	struct tk_walk walk;
	size_t count = 0;
	for (tk_walk_start(&walk, target, &regs); tk_walk_next(&walk); count++)
		*tk_rule_set(target->cache, tk_rule_key(walk.frame_key, true)) = 0;
	return count;
}

static size_t walk_libunwind(void)
{
	return (size_t)unw_backtrace(frames, TK_COUNT(frames));
}

static struct tk_address_space *space;
static struct tk_remote_thread sleeper;

static size_t walk_outside(void)
{
	static struct tk_remote_stack stack;
	while (tk_remote_stack_read(&stack, space, &sleeper, NULL) != TK_REMOTE_WAITING)
		usleep(100);
	return stack.whole ? stack.frames.count : 0;
}

static int open_task_file(const char *name)
{
	TK_AUTO(free) char *path = tk_format("/proc/%d/%s", sleeper.tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void start_sleeper(void)
{
	sleeper.tid = fork();
	if (!sleeper.tid)
		_exit((int)sleep(60));
	sleeper.schedstat_fd = open_task_file("schedstat");
	sleeper.syscall_fd = open_task_file("syscall");
	space = tk_address_space_create(tk_binaries_create(), sleeper.tid);
}

static void measure(void)
{
	ucontext_t context;
	getcontext(&context);
	tk_regs_from_context(&context, &regs);
	if (walker == walk_outside)
		start_sleeper();

	enum {
		ROUNDS = 2000
	};
	size_t count = walker();
	clock_t start = clock();
	for (int i = 0; i < ROUNDS; i++)
		KEEP(walker());
	printf("%g %zu\n", (double)(clock() - start) / CLOCKS_PER_SEC / ROUNDS, count);
	if (sleeper.tid > 0 && !kill(sleeper.tid, SIGKILL))
		wait(NULL);
}

// Eight functions, with frames of different sizes, call each other in a ring.
static void (*const levels[8])(long);
#define LEVEL(n)                                                      \
	__attribute__((noinline)) static void level_##n(long depth)   \
	{                                                             \
		char bytes[16 * (n) + 8];                             \
		KEEP(bytes);                                          \
		depth ? levels[((n) + 1) % 8](depth - 1) : measure(); \
		KEEP(bytes);                                          \
	}
LEVEL(0)
LEVEL(1)
LEVEL(2)
LEVEL(3)
LEVEL(4)
LEVEL(5)
LEVEL(6)
LEVEL(7)
static void (*const levels[8])(long) = {level_0, level_1, level_2, level_3,
					level_4, level_5, level_6, level_7};

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	walker = !strcmp(argv[1], "cached")      ? walk_cached
		 : !strcmp(argv[1], "uncached")  ? walk_uncached
		 : !strcmp(argv[1], "libunwind") ? walk_libunwind
						 : walk_outside;
	target = own_process_scan();
	levels[0](strtol(argv[2], NULL, 10));
	return 0;
}
