// The actions that reach the kernel by a route. It is included once for each route that a program
// uses, with ROUTE set to the route's function and ACTION() giving names their suffix.

#undef CALL
#define CALL(number, a, b, c, d) ROUTE(number, (long)(a), (long)(b), (long)(c), (long)(d))

static inline void ACTION(set_all)(void *handler, unsigned long flags)
{
	struct kernel_action action = {handler, flags | HAS_RESTORER, restore_context};
	for (int number = 1; number <= 64; number++)
		// An ignored SIGCHLD would take the children's statuses, and their CPU time.
		if (BIT(number) & ORDINARY && (handler != SIG_IGN || number != SIGCHLD))
			CALL(SYS_rt_sigaction, number, &action, 0, 8);
}

static inline void ACTION(reset_all)(void)
{
	for (int number = 1; number <= 64; number++)
		CALL(SYS_rt_sigaction, number, &(struct kernel_action){0}, 0, 8);
}

static inline void ACTION(handle_all)(void)
{
	ACTION(set_all)(count_signal, SA_RESTART);
}

static inline void ACTION(handle_all_on_stack)(void)
{
	ACTION(set_all)(count_signal, SA_RESTART | SA_ONSTACK);
}

static inline void ACTION(ignore_all)(void)
{
	ACTION(set_all)(SIG_IGN, 0);
}

static inline void ACTION(change_mask)(int how, uint64_t signals)
{
	uint64_t old = 0;
	long result = CALL(SYS_rt_sigprocmask, how, &signals, &old, 8);
	SAY("mask: %ld, was %#lx\n", result, old);
}

// It has room for the signals of the program's own, and for no more.
static inline void ACTION(small_signal_stack)(void)
{
	size_t size = (size_t)getauxval(AT_MINSIGSTKSZ) + 4096;
	stack_t stack = {.ss_sp = map_stack_top(64 << 10) - (64 << 10), .ss_size = size}, old = {0};
	long result = CALL(SYS_sigaltstack, &stack, &old, 0, 0);
	SAY("signal stack: %ld, was %zu, flags %d\n", result, old.ss_size, old.ss_flags);
}

// Only glibc's handler for signal 33 has an address that tells nothing.
static inline void ACTION(say_settings)(void)
{
	for (int number = 1; number <= 64; number++) {
		struct kernel_action action = {0};
		CALL(SYS_rt_sigaction, number, 0, &action, 8);
		if (action.handler && number != 33)
			SAY("%d:%s:%lx:%lx ", number,
			    action.handler == SIG_IGN        ? "ignored"
			    : action.handler == count_signal ? "own"
							     : "other",
			    action.flags, action.mask);
	}
	uint64_t pending = 0;
	CALL(SYS_rt_sigpending, &pending, 8, 0, 0);
	SAY("pending %#lx\n", pending & ~BIT(SIGCHLD));
	ACTION(change_mask)(SIG_BLOCK, 0);
}

static inline void ACTION(raise_trap)(void)
{
	struct kernel_action action = {count_signal, HAS_RESTORER | SA_ONSTACK | SA_RESTART,
				       restore_context};
	uint64_t trap = BIT(SIGTRAP), old;
	CALL(SYS_rt_sigaction, SIGTRAP, &action, 0, 8);
	CALL(SYS_rt_sigprocmask, SIG_BLOCK, &trap, &old, 8);
	CALL(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGTRAP, 0);
	work(5);
	say_caught();
	CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &trap, 0, 8);
	say_caught();
	CALL(SYS_rt_sigprocmask, SIG_SETMASK, &old, 0, 8);
}

static inline void ACTION(set_one)(int number, uint64_t mask, unsigned long flags, void *handler)
{
	struct kernel_action action = {handler, flags | HAS_RESTORER, restore_context, mask};
	CALL(SYS_rt_sigaction, number, &action, 0, 8);
}

// It comes while the thread waits, first with the signal blocked and then with a mask that lets it
// in.
static inline void ACTION(trap_from_child)(void)
{
	uint64_t trap = BIT(SIGTRAP) | BIT(SIGCHLD), old;
	ACTION(set_one)(SIGTRAP, 0, 0, count_signal);
	CALL(SYS_rt_sigprocmask, SIG_BLOCK, &trap, &old, 8);
	sigset_t waiting;
	sigfillset(&waiting);
	sigdelset(&waiting, SIGTRAP);
	for (int lets_in = 0; lets_in < 2; lets_in++) {
		int before = caught[SIGTRAP];
		pid_t tid = (pid_t)syscall(SYS_gettid), pid = getpid(), child = fork();
		if (!child) {
			work(2);
			_exit((int)syscall(SYS_tgkill, pid, tid, SIGTRAP));
		}
		// Only its end could interrupt this, and that is blocked.
		if (!lets_in)
			SAY("sleep: %d\n", sleep_until_gone(child));
		sigsuspend(&waiting);
		SAY("sigsuspend: caught %d\n", caught[SIGTRAP] - before);
		say_status("sender", child);
	}
	CALL(SYS_rt_sigprocmask, SIG_SETMASK, &old, 0, 8);
}

// Runs `handler` once, with every signal blocked, and puts the mask back.
static inline void ACTION(in_handler)(void *handler)
{
	uint64_t these = BIT(SIGUSR2) | BIT(SIGTRAP), old;
	ACTION(set_one)(SIGTRAP, 0, SA_RESTART, count_signal);
	ACTION(set_one)(SIGUSR2, ORDINARY, SA_SIGINFO | SA_RESETHAND, handler);
	CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &these, &old, 8);
	CALL(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGUSR2, 0);
	work(30);
	ACTION(say_settings)();
	CALL(SYS_rt_sigprocmask, SIG_SETMASK, &old, 0, 8);
}

// The kernel reads the pages from the file again.
static inline void ACTION(drop_code)(void)
{
	extern char __executable_start, etext;
	SAY("madvise: %ld\n",
	    CALL(SYS_madvise, &__executable_start, &etext - &__executable_start, MADV_DONTNEED, 0));
}

// A sample that was pending would end one of these waits early.
static inline void ACTION(wait_for_signals)(void)
{
	uint64_t all = ~BIT(SIGCHLD);
	sigset_t only_child;
	sigemptyset(&only_child);
	sigaddset(&only_child, SIGCHLD);
	for (int round = 0; round < 3; round++) {
		work(5);
		SAY("wait: %ld\n", CALL(SYS_rt_sigtimedwait, &all, 0, &(struct timespec){0}, 8));
		work(5);
		SAY("ppoll: %d\n", ppoll(NULL, 0, &(struct timespec){0, 100000}, &only_child));
	}
}

static inline void ACTION(bad_addresses)(void)
{
	SAY("faults: %ld", CALL(SYS_rt_sigaction, SIGTRAP, 8, 0, 8));
	SAY(" %ld", CALL(SYS_rt_sigaction, SIGTRAP, 0, 8, 8));
	SAY(" %ld", CALL(SYS_rt_sigprocmask, SIG_BLOCK, 8, 0, 8));
	SAY(" %ld", CALL(SYS_rt_sigprocmask, SIG_BLOCK, 0, 8, 8));
	SAY(" %ld %ld", CALL(SYS_sigaltstack, 8, 0, 0, 0), CALL(SYS_sigaltstack, 0, 8, 0, 0));
	SAY(" %ld", CALL(SYS_execve, 8, 0, 0, 0));
	SAY(" %ld", CALL(SYS_execve, own_path, 8, 0, 0));
	SAY(" %ld", CALL(SYS_execve, own_path, ((char *[]){own_path, NULL}), ((long[]){8, 0}), 0));
	SAY(" %ld", CALL(SYS_clone3, 8, 64, 0, 0));
	SAY(" %ld\n", CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, 8, 0));
}

static inline void ACTION(forbid)(uint32_t verdict, int flags, const int *numbers)
{
	struct sock_filter rules[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)}, *end = rules + 1;
	for (; *numbers; numbers++) {
		*end++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)*numbers,
						      0, 1);
		*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
	}
	*end++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = {(unsigned short)(end - rules), rules};
	CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0);
	SAY("seccomp: %ld\n", CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter, 0));
}

static inline void ACTION(limit)(int resource, rlim_t most)
{
	struct rlimit old = {0};
	long result = CALL(SYS_prlimit64, 0, resource, (&(struct rlimit){most, most}), &old);
	SAY("limit: %ld, was %lu and %lu\n", result, old.rlim_cur, old.rlim_max);
}

static inline void ACTION(lock_memory)(void)
{
	SAY("mlockall: %ld\n", CALL(SYS_mlockall, MCL_CURRENT | MCL_FUTURE, 0, 0, 0));
}

static inline void ACTION(in_fork)(void (*body)(void))
{
	long child = CALL(SYS_fork, 0, 0, 0, 0);
	if (!child)
		_exit(run_cloned(body));
	say_status("fork", (pid_t)child);
}

// No handler may return, so it has the default actions.
static inline void ACTION(without_sigreturn)(void)
{
	long child = CALL(SYS_fork, 0, 0, 0, 0);
	if (!child) {
		ACTION(reset_all)();
		ACTION(forbid)(SECCOMP_RET_KILL_PROCESS, 0, (int[]){SYS_rt_sigreturn, 0});
		work(25);
		_exit(0);
	}
	say_status("without sigreturn", (pid_t)child);
}

static inline void ACTION(with_dispatch)(void)
{
	static volatile char selector;
	long child = CALL(SYS_fork, 0, 0, 0, 0);
	if (!child) {
		long failure = prctl(59, 1, 0, 0, &selector);
		selector = 1;
		work_without_libc(400);
		selector = 0;
		_exit(failure != 0);
	}
	say_status("syscall user dispatch", (pid_t)child);
}

static inline void ACTION(traced_child)(void)
{
	long child = CALL(SYS_fork, 0, 0, 0, 0);
	if (!child) {
		CALL(SYS_ptrace, PTRACE_TRACEME, 0, 0, 0);
		work(25);
		_exit(0);
	}
	int status, stops = 0;
	for (; WIFSTOPPED(status = await((pid_t)child)); stops++)
		ptrace(PTRACE_CONT, child, 0, WSTOPSIG(status));
	SAY("traced: %d stops, status %#x\n", stops, status);
}

static inline void ACTION(exec_in_child)(const char *body)
{
	long child = CALL(SYS_fork, 0, 0, 0, 0);
	if (!child) {
		work(5);
		_exit((int)CALL(SYS_execve, own_path, ((const char *[]){own_path, body, NULL}),
				environ, 0));
	}
	say_status("exec", (pid_t)child);
}

static inline int ACTION(exec_self)(void *argv)
{
	return (int)CALL(SYS_execve, own_path, argv, environ, 0);
}

static inline void ACTION(exec_on_small_stack)(const char *body)
{
	const char *argv[] = {own_path, body, NULL};
	CALL(SYS_getpid, 0, 0, 0, 0); // Loads what the route needs.
	say_status("small stack", clone(ACTION(exec_self), map_stack_top(4096) - 2048,
					CLONE_VM | CLONE_VFORK | SIGCHLD, argv));
}
