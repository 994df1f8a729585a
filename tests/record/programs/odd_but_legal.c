// Things that few programs do. argv[1] says which.
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "support/work.h"

enum {
	STACK_BYTES = 64 << 10,
	GUARD_BYTES = 16 << 10,
};

static sigjmp_buf recovery;

FRAME static void work(void)
{
	spin(150);
}

static void recover(int number)
{
	siglongjmp(recovery, 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
FRAME static int descend(int depth)
{
	volatile char room[200];
	room[0] = (char)depth;
	return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void overflow_once(void)
{
	descend(0);
}

// Its thread's own stack, and then that of a coroutine whose guard is given as a part of it.
static void *overflow_stacks(void *unused)
{
	static char handlers_stack[STACK_BYTES];
	sigaltstack(&(stack_t){handlers_stack, 0, sizeof handlers_stack}, NULL);
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK},
		  NULL);
	FOR_CPU_MS(150, if (!sigsetjmp(recovery, 1)) overflow_once());

	static ucontext_t coroutine;
	void *stack =
		mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(!mprotect(stack, GUARD_BYTES, PROT_NONE) && !getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){stack, 0, STACK_BYTES};
	FOR_CPU_MS(150, if (!sigsetjmp(recovery, 1))(makecontext(&coroutine, overflow_once, 0),
						     setcontext(&coroutine)));
	return NULL;
}

static void *wait_for_ever(void *unused)
{
	pause();
	return NULL;
}

static pthread_t start_thread(void *(*routine)(void *))
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, &attributes, routine, NULL));
	return thread;
}

static void lower_limit_late(void)
{
	for (int i = 0; i < 300; i++)
		start_thread(wait_for_ever);
	REQUIRE(!setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20}));
	execl("/dev/null", "null", NULL);
	for (int megabytes = 16; megabytes <= 64; megabytes *= 4)
		printf("%d MB: %d\n", megabytes,
		       mmap(NULL, (size_t)megabytes << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0) != MAP_FAILED);
}

static void say_locked(void)
{
	REQUIRE(!mlockall(MCL_CURRENT));
	FILE *status = fopen("/proc/self/status", "r");
	for (char line[256]; fgets(line, sizeof line, status);)
		if (!strncmp(line, "VmLck:", 6))
			printf("locked_kb %ld\n", strtol(line + 6, NULL, 10));
	fclose(status);
}

// Executable memory that can be written to makes the agent withdraw.
static void lock_after_withdrawal(void)
{
	for (int i = 0; i < 40; i++)
		start_thread(wait_for_ever);
	REQUIRE(mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0) != MAP_FAILED);
	printf("mlockall %d\n", mlockall(MCL_CURRENT));
}

static void trace_running_child(void)
{
	int started[2], attached[2];
	REQUIRE(!pipe(started) && !pipe(attached));
	pid_t child = fork();
	char byte;
	if (!child) {
		REQUIRE(write(started[1], "", 1) == 1 && read(attached[0], &byte, 1) == 1);
		work();
		_exit(0);
	}
	REQUIRE(read(started[0], &byte, 1) == 1 && !ptrace(PTRACE_SEIZE, child, NULL, NULL));
	REQUIRE(write(attached[1], "", 1) == 1);
	int status;
	syscall(SYS_wait4, child, &status, 0, NULL);
	printf("status %#x\n", status);
	kill(child, SIGKILL);
}

static void say_depth(int number)
{
	void *frames[64];
	printf("%d frames\n", backtrace(frames, 64));
}

// Libraries do this around each write to a socket.
static void *ignore_and_restore(void *unused)
{
	for (int i = 0; i < 50000; i++) {
		struct sigaction old;
		sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &old);
		REQUIRE(old.sa_handler == say_depth || old.sa_handler == SIG_IGN);
		old.sa_handler = say_depth;
		sigaction(SIGPIPE, &old, NULL);
	}
	return NULL;
}

static void set_actions_at_once(void)
{
	sigaction(SIGPIPE, &(struct sigaction){.sa_handler = say_depth}, NULL);
	pthread_t thread = start_thread(ignore_and_restore);
	ignore_and_restore(NULL);
	pthread_join(thread, NULL);
	raise(SIGPIPE);
}

static char own_signal_stack[STACK_BYTES];

static void say_stack(int number)
{
	printf("on its own stack: %d\n",
	       (uintptr_t)&number - (uintptr_t)own_signal_stack < STACK_BYTES);
}

// The limit leaves the child no room for a session.
static void handle_in_unrecorded_child(void)
{
	sigaltstack(&(stack_t){own_signal_stack, 0, STACK_BYTES}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = say_stack, .sa_flags = SA_ONSTACK},
		  NULL);
	REQUIRE(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}));
	if (!fork())
		exit(raise(SIGUSR1));
	wait(NULL);
}

static void say_which_stack(int number)
{
	uintptr_t here = (uintptr_t)&number;
	printf("%d: on the signal stack %d, on the main one %d\n", number,
	       here - (uintptr_t)own_signal_stack < STACK_BYTES,
	       getauxval(AT_RANDOM) - here < 1 << 20);
}

// The kernel starts the second handler before the first has run an instruction.
static void take_two_signals_at_once(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){.sa_handler = say_which_stack, .sa_flags = SA_ONSTACK}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = say_which_stack}, NULL);
	for (int has_stack = 0; has_stack < 2; has_stack++) {
		sigset_t all, before;
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &before);
		raise(SIGUSR1);
		raise(SIGUSR2);
		sigprocmask(SIG_SETMASK, &before, NULL);
		sigaltstack(&(stack_t){own_signal_stack, 0, STACK_BYTES}, NULL);
	}
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "overflow"))
		pthread_join(start_thread(overflow_stacks), NULL);
	if (!strcmp(argv[1], "limit"))
		lower_limit_late();
	if (!strcmp(argv[1], "actions"))
		set_actions_at_once();
	if (!strcmp(argv[1], "child"))
		handle_in_unrecorded_child();
	if (!strcmp(argv[1], "two_signals"))
		take_two_signals_at_once();
	if (!strcmp(argv[1], "lock"))
		say_locked();
	if (!strcmp(argv[1], "lock_late"))
		lock_after_withdrawal();
	if (!strcmp(argv[1], "trace"))
		trace_running_child();
	if (!strcmp(argv[1], "disable_perf"))
		prctl(PR_TASK_PERF_EVENTS_DISABLE);
	work();
	return 0;
}
