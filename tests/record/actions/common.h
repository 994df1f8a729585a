// What every generated program has: see generated_programs.py.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/work.h"

#define BIT(number) (UINT64_C(1) << ((number)-1))
// All signals but glibc's two, whose handlers and masks it relies on.
#define ORDINARY (~(BIT(32) | BIT(33)))
#define SAY(...) (dprintf(1, __VA_ARGS__), (void)0)
// For the headers of glibc 2.28.
#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#define HAS_RESTORER 0x04000000

struct kernel_action {
	void *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static char *own_path;
static double children_ms;
static _Atomic int caught[65];

static void count_signal(int number)
{
	caught[number]++;
}

void restore_context(void);
__asm__(".text; .cfi_startproc; restore_context: mov $15, %eax; syscall; .cfi_endproc");

FRAME static void work(int ms)
{
	FOR_CPU_MS(ms, spin_briefly());
}

// In a thread that libc does not know, or a process that may make no system call.
FRAME static void work_without_libc(int rounds)
{
	while (rounds--)
		spin_briefly();
}

// A stack with nothing mapped below it.
static char *map_stack_top(size_t size)
{
	const size_t guard = 64 << 10;
	char *start = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(start != MAP_FAILED && !mprotect(start + guard, size, PROT_READ | PROT_WRITE));
	return start + guard + size;
}

static int await(pid_t child)
{
	int status = -1;
	struct rusage usage = {0};
	wait4(child, &status, __WALL, &usage);
	if (!WIFSTOPPED(status))
		children_ms += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
			       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
	return status;
}

static void say_status(const char *what, pid_t child)
{
	SAY("%s: status %#x\n", what, await(child));
}

// The routes by which a program can reach the kernel.

static inline __attribute__((always_inline)) long by_inline(long number, long a, long b, long c,
							    long d)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = 0;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
			 : "rcx", "r11", "memory");
	return number;
}

typedef long route(long number, long a, long b, long c, long d);

static inline long by_libc(long number, long a, long b, long c, long d)
{
	long result = syscall(number, a, b, c, d, 0);
	return result == -1 ? -errno : result;
}

static inline void *in_libc(const char *name)
{
	return dlsym(dlopen("libc.so.6", RTLD_NOW), name);
}

static inline long by_dlsym(long number, long a, long b, long c, long d)
{
	static long (*call)(long, ...);
	call = call ? call : in_libc("syscall");
	long result = call(number, a, b, c, d, 0);
	return result == -1 ? -errno : result;
}

static inline long by_library(long number, long a, long b, long c, long d)
{
	static route *call;
	call = call ? call
		    : dlsym(dlopen("./libown_call.so", RTLD_NOW | RTLD_DEEPBIND), "own_call");
	return call(number, a, b, c, d);
}

#define CALL_ASSEMBLY                                                                         \
	"mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx; mov %r8, %r10; xor " \
	"%r8d, %r8d; syscall; ret"

// The same instructions, as data.
static const uint8_t call_code[] = {0x48, 0x89, 0xf8, 0x48, 0x89, 0xf7, 0x48,
				    0x89, 0xd6, 0x48, 0x89, 0xca, 0x4d, 0x89,
				    0xc2, 0x45, 0x31, 0xc0, 0x0f, 0x05, 0xc3};

static inline route *generate_call(int protection)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | protection,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(page != MAP_FAILED);
	memcpy(page, call_code, sizeof call_code);
	REQUIRE(protection || !mprotect(page, 4096, PROT_READ | PROT_EXEC));
	return (route *)page;
}

static inline long by_writable_code(long number, long a, long b, long c, long d)
{
	static route *call;
	call = call ? call : generate_call(PROT_EXEC);
	return call(number, a, b, c, d);
}

static inline long by_protected_code(long number, long a, long b, long c, long d)
{
	static route *call;
	call = call ? call : generate_call(0);
	return call(number, a, b, c, d);
}

static inline long by_shared_code(long number, long a, long b, long c, long d)
{
	static route *call;
	if (!call) {
		int id = shmget(IPC_PRIVATE, 4096, 0700);
		void *page = shmat(id, NULL, SHM_EXEC);
		shmctl(id, IPC_RMID, NULL);
		REQUIRE(page != MAP_FAILED);
		call = (route *)memcpy(page, call_code, sizeof call_code);
	}
	return call(number, a, b, c, d);
}

// Actions that need no route. Those that take `body` run it somewhere else.

static inline void say_caught(void)
{
	for (int number = 1; number <= 64; number++)
		if (caught[number] && number != SIGCHLD)
			SAY("caught %d: %d\n", number, caught[number]);
}

// Returns the number of sleeps that were cut short.
static inline int sleep_until_gone(pid_t child)
{
	int failures = 0;
	for (siginfo_t info = {0}; !info.si_pid;
	     waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT))
		failures += poll(NULL, 0, 5) != 0;
	return failures;
}

// These two are handlers.
static inline void raise_trap(int number)
{
	int before = caught[SIGTRAP];
	work(5);
	raise(SIGTRAP);
	SAY("caught in the handler: %d\n", caught[SIGTRAP] - before);
}

static inline void block_on_return(int number, siginfo_t *info, ucontext_t *context)
{
	context->uc_sigmask.__val[0] |= ORDINARY;
}

static inline void refuse_call(int number, siginfo_t *info, ucontext_t *context)
{
	caught[number]++;
	context->uc_mcontext.gregs[REG_RAX] = -EPERM;
}

static inline void refuse_trapped_calls(void)
{
	sigaction(SIGSYS,
		  &(struct sigaction){.sa_sigaction = (void *)refuse_call, .sa_flags = SA_SIGINFO},
		  NULL);
}

static inline void handle_by_libc(void)
{
	sighandler_t (*set)(int, sighandler_t) = in_libc("signal");
	SAY("signal: was default %d\n", set(SIGTRAP, count_signal) == SIG_DFL);
}

static inline void reset_by_libc(void)
{
	sighandler_t (*set)(int, sighandler_t) = in_libc("signal");
	SAY("signal: was default %d\n", set(SIGTRAP, SIG_DFL) == SIG_DFL);
}

static inline void block_by_libc(void)
{
	int (*set)(int, const sigset_t *, sigset_t *) = in_libc("sigprocmask");
	sigset_t all, old;
	sigfillset(&all);
	set(SIG_BLOCK, &all, &old);
	SAY("sigprocmask: had SIGTRAP %d\n", sigismember(&old, SIGTRAP));
}

static inline void close_descriptors(void)
{
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	int fd = open("/dev/null", O_RDONLY);
	SAY("first descriptor: %d\n", fd);
	close(fd);
}

static inline void *run_body(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

static inline void in_thread(void (*body)(void), size_t stack_bytes)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_bytes);
	pthread_t thread;
	int failure = pthread_create(&thread, &attributes, run_body, body);
	SAY("thread: %d\n", failure ? failure : pthread_join(thread, NULL));
}

static inline void *work_until_told(void *done)
{
	while (!*(_Atomic bool *)done)
		work_without_libc(1);
	return NULL;
}

// The other thread is taking samples whenever `body` changes something for the whole process.
static inline void beside_busy_thread(void (*body)(void))
{
	_Atomic bool done = false;
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, work_until_told, &done);
	body();
	done = true;
	SAY("busy thread: %d\n", failure ? failure : pthread_join(thread, NULL));
}

static inline int run_cloned(void *body)
{
	run_body(body);
	return 0;
}

static inline void in_clone(void (*body)(void))
{
	say_status("clone", clone(run_cloned, map_stack_top(256 << 10), SIGCHLD, body));
}

static inline int work_in_bare_thread(void *unused)
{
	work_without_libc(400);
	return 0;
}

// Its stack has no room for a signal's frame.
static inline void bare_thread(void)
{
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
			  CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
	static _Atomic pid_t tid;
	REQUIRE(clone(work_in_bare_thread, map_stack_top(4096) - 3072, flags, NULL, &tid, NULL,
		      &tid) > 0);
	for (pid_t seen; (seen = tid);)
		syscall(SYS_futex, &tid, FUTEX_WAIT, seen, NULL);
	SAY("bare thread: done\n");
}

static inline void spawn_self(const char *body)
{
	pid_t child;
	REQUIRE(!posix_spawn(&child, own_path, NULL, NULL, (char *[]){own_path, (char *)body, NULL},
			     NULL));
	say_status("spawn", child);
}

static inline void spawn_what_is_no_program(void)
{
	pid_t child;
	SAY("spawn: %d\n",
	    posix_spawn(&child, "./no-first-line", NULL, NULL, (char *[]){"x", NULL}, environ));
}

static inline void say_environment(void)
{
	for (char **variable = environ; variable && *variable; variable++)
		SAY("%s\n", *variable);
}
