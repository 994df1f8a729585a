// The system calls that the agent intercepts: all those by which a program could turn the agent's
// signals, system calls or memory against itself, or start something that the agent should follow.
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

#include "base/macros.h"

#ifndef SYS_process_madvise
#define SYS_process_madvise 440
#endif

#if defined(__x86_64__)
#define TK_FOR_EACH_CPU_SYSCALL(X) X(SYS_fork) X(SYS_vfork) X(SYS_arch_prctl)
#else
#define TK_FOR_EACH_CPU_SYSCALL(X)
#endif

// clang-format off
#define TK_FOR_EACH_INTERCEPTED(X) \
	X(SYS_rt_sigaction) X(SYS_rt_sigprocmask) X(SYS_sigaltstack) \
	X(SYS_clone) X(SYS_clone3) X(SYS_exit) X(SYS_execve) X(SYS_execveat) \
	X(SYS_prctl) X(SYS_seccomp) X(SYS_ptrace) X(SYS_setns) \
	X(SYS_mmap) X(SYS_mprotect) X(SYS_pkey_mprotect) X(SYS_munmap) X(SYS_mremap) \
	X(SYS_madvise) X(SYS_process_madvise) X(SYS_shmat) X(SYS_personality) \
	X(SYS_mlockall) X(SYS_prlimit64) X(SYS_setrlimit) X(SYS_getrlimit) \
	TK_FOR_EACH_CPU_SYSCALL(X)
// clang-format on

// These wake other threads, wait for them or for signals, or end the process. The agent is safe
// without seeing them, so it leaves alone an instruction that is hard to redirect.
#define TK_FOR_EACH_OBSERVED(X) \
	X(SYS_futex)            \
	X(SYS_write)            \
	X(SYS_kill)             \
	X(SYS_tgkill)           \
	X(SYS_exit_group) X(SYS_wait4) X(SYS_waitid) X(SYS_rt_sigpending) X(SYS_rt_sigtimedwait)

TK_INLINE bool tk_syscall_is_intercepted(int64_t number)
{
#define TK_IS_NUMBER(intercepted) number == (intercepted) ||
	return TK_FOR_EACH_INTERCEPTED(TK_IS_NUMBER) false;
}

TK_INLINE bool tk_syscall_is_observed(int64_t number)
{
	return TK_FOR_EACH_OBSERVED(TK_IS_NUMBER) false;
}

// Indexed by a number's low byte, for trampolines: 0 if no intercepted call has that byte.
extern const uint8_t tk_syscall_may_be_intercepted[256];
