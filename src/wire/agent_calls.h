// The system calls that the agent makes, and what it can still do if a seccomp filter denies some.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "base/macros.h"

// clang-format off
// The agent needs these to stay out of the program's sight and to withdraw, so no timer may run
// unless they succeed.
#define TK_FOR_EACH_VITAL_CALL(X) \
	X(SYS_close) X(SYS_getpid) X(SYS_gettid) X(SYS_munmap) X(SYS_rt_sigaction) \
	X(SYS_rt_sigprocmask) X(SYS_rt_sigqueueinfo) X(SYS_rt_sigreturn) X(SYS_rt_tgsigqueueinfo) \
	X(SYS_rt_sigpending) X(SYS_rt_sigtimedwait) X(SYS_set_tid_address) X(SYS_sigaltstack) \
	X(SYS_timer_delete)

// It makes these to start a session or to follow a thread or a child, and copes with an error.
#define TK_FOR_EACH_SESSION_CALL(X) \
	X(SYS_clock_gettime) X(SYS_connect) X(SYS_faccessat) X(SYS_fcntl) X(SYS_fgetxattr) \
	X(SYS_ftruncate) X(SYS_getcwd) X(SYS_getegid) X(SYS_geteuid) X(SYS_getgid) \
	X(SYS_getpeername) X(SYS_getppid) X(SYS_getrusage) X(SYS_getsockname) X(SYS_getuid) \
	X(SYS_ioctl) X(SYS_madvise) X(SYS_memfd_create) X(SYS_mmap) X(SYS_mprotect) X(SYS_mremap) \
	X(SYS_nanosleep) X(SYS_newfstatat) X(SYS_openat) X(SYS_prctl) X(SYS_pread64) \
	X(SYS_prlimit64) X(SYS_read) X(SYS_readlinkat) X(SYS_sched_yield) X(SYS_sendmsg) \
	X(SYS_socket) X(SYS_timer_create) X(SYS_timer_settime) X(SYS_unlinkat) X(SYS_writev)

// It makes these on the program's behalf, with signals blocked, unless a filter may raise one.
#define TK_FOR_EACH_RELAYED_CALL(X) X(SYS_clone) X(SYS_clone3) X(SYS_mlockall)

// It can record without these.
#define TK_FOR_EACH_OPTIONAL_CALL(X) \
	X(SYS_get_robust_list) X(SYS_membarrier) X(SYS_mlock2) X(SYS_munlock) X(SYS_munlockall) \
	X(SYS_fstatfs) X(SYS_perf_event_open) X(SYS_process_vm_readv) X(SYS_ptrace)

#define TK_FOR_EACH_AGENT_CALL(X) \
	TK_FOR_EACH_VITAL_CALL(X) TK_FOR_EACH_SESSION_CALL(X) TK_FOR_EACH_OPTIONAL_CALL(X)
// clang-format on

enum {
	TK_SYSTEM_CALLS = 512,
};

struct tk_call_set {
	uint64_t bits[TK_SYSTEM_CALLS / 64];
};

extern const struct tk_call_set tk_all_calls;

TK_INLINE bool tk_call_set_has(const struct tk_call_set *set, long number)
{
	return set->bits[number / 64] >> number % 64 & 1;
}

// What a filter may do to a system call, from best to worst.
enum tk_verdict {
	TK_VERDICT_ALLOWED,
	TK_VERDICT_FAILS, // It may return an error, and nothing else comes of it.
	TK_VERDICT_FATAL, // It may kill, raise SIGSYS, go to a supervisor, or only seem to succeed.
};

// Adds the call to `forbidden`, unless it may still be made under that verdict.
void tk_calls_note_verdict(struct tk_call_set *forbidden, long number, enum tk_verdict verdict);

// Whether timers may go on running, and whether a session can be started as well.
bool tk_calls_allow_timers(const struct tk_call_set *forbidden);
bool tk_calls_allow_sessions(const struct tk_call_set *forbidden);
