// The system calls that a seccomp filter of the program's has ruled out.
#include "agent/system/confinement.h"

#include <stddef.h>
#include <sys/syscall.h>

uint64_t tk_forbidden_calls[TK_SYSTEM_CALLS / 64];

void tk_confinement_forbid(const uint64_t *calls)
{
	for (size_t i = 0; i < TK_COUNT(tk_forbidden_calls); i++)
		tk_forbidden_calls[i] |= calls[i];
}

// A program that this one starts inherits its filters, and that program's agent cannot read them.
// So this lists every call that an agent makes on its own.
bool tk_confinement_allows_sessions_with(const uint64_t *calls)
{
	static const short needed[] = {
		SYS_clock_gettime,
		SYS_close,
		SYS_connect,
		SYS_faccessat,
		SYS_fcntl,
		SYS_fgetxattr,
		SYS_ftruncate,
		SYS_getcwd,
		SYS_getegid,
		SYS_geteuid,
		SYS_getgid,
		SYS_getpeername,
		SYS_getpid,
		SYS_getppid,
		SYS_getrusage,
		SYS_getsockname,
		SYS_gettid,
		SYS_getuid,
		SYS_ioctl,
		SYS_madvise,
		SYS_memfd_create,
		SYS_mmap,
		SYS_mprotect,
		SYS_mremap,
		SYS_munmap,
		SYS_nanosleep,
		SYS_newfstatat,
		SYS_openat,
		SYS_perf_event_open,
		SYS_prctl,
		SYS_pread64,
		SYS_prlimit64,
		SYS_read,
		SYS_readlinkat,
		SYS_rt_sigaction,
		SYS_rt_sigprocmask,
		SYS_rt_sigqueueinfo,
		SYS_rt_sigreturn,
		SYS_rt_tgsigqueueinfo,
		SYS_sched_yield,
		SYS_sendmsg,
		SYS_set_tid_address,
		SYS_sigaltstack,
		SYS_socket,
		SYS_timer_create,
		SYS_timer_delete,
		SYS_timer_settime,
		SYS_unlinkat,
		SYS_writev,
	};
	for (size_t i = 0; i < TK_COUNT(needed); i++)
		if ((tk_forbidden_calls[needed[i] / 64] | calls[needed[i] / 64]) >> needed[i] % 64 &
		    1)
			return false;
	return true;
}
