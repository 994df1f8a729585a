// Reads each seccomp filter that the program sets, before it takes effect.
#include "agent/confinement.h"

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>

#include "agent/clock.h"
#include "agent/cpu.h"
#include "agent/filter_verdict.h"
#include "agent/thread.h"

uint64_t tk_forbidden_calls[TK_SYSTEM_CALLS / 64];

bool tk_confinement_allows_sessions(void)
{
	static const short needed[] = {
		SYS_close,          SYS_connect,         SYS_faccessat,       SYS_faccessat2,
		SYS_fcntl,          SYS_fgetxattr,       SYS_ftruncate,       SYS_getegid,
		SYS_geteuid,        SYS_getgid,          SYS_getpid,          SYS_getppid,
		SYS_gettid,         SYS_getuid,          SYS_madvise,         SYS_memfd_create,
		SYS_mmap,           SYS_mremap,          SYS_munmap,          SYS_newfstatat,
		SYS_openat,         SYS_perf_event_open, SYS_pread64,         SYS_prlimit64,
		SYS_read,           SYS_sendmsg,         SYS_socket,          SYS_getcwd,
		SYS_ioctl,          SYS_prctl,           SYS_clock_gettime,   SYS_rt_sigaction,
		SYS_rt_sigprocmask, SYS_rt_sigreturn,    SYS_rt_sigtimedwait, SYS_sigaltstack,
		SYS_timer_create,   SYS_timer_delete,    SYS_timer_settime,
	};
	for (size_t i = 0; i < TK_COUNT(needed); i++)
		if (tk_call_is_forbidden(needed[i]))
			return false;
	return true;
}

// No signal may come any more. The recorder closes the perf event, but perhaps not soon enough.
static void stop_sampling(void)
{
	bool has_traps = !tk_session.shared->perf_off;
	tk_session.shared->confined = TK_CONFINED_WHOLLY;
	tk_session.shared->perf_off = true;
	tk_session_stop();
	struct tk_kernel_action ignore = {.handler = (tk_signal_handler *)(void *)SIG_IGN};
	if (has_traps)
		tk_syscall(SYS_rt_sigaction, SIGTRAP, &ignore, NULL, sizeof ignore.mask);
}

// Returns whether signals can still be handled. While libc makes the first thread, its own handler
// may get a tick, and that one calls getpid.
static bool read_filter(const struct sock_fprog *filter, uint64_t *forbidden)
{
	size_t size = filter->len * sizeof(struct tk_filter_state);
	long states = tk_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool handles = true;
	for (uint32_t number = 0; number < TK_SYSTEM_CALLS; number++) {
		enum tk_verdict verdict = states < 0 ? TK_VERDICT_FATAL
						     : tk_filter_verdict(filter, TK_AUDIT_ARCH,
									 number, (void *)states);
		forbidden[number / 64] |= (uint64_t)(verdict == TK_VERDICT_FATAL) << number % 64;
		if (number == SYS_rt_sigreturn || (number == SYS_getpid && __libc_single_threaded))
			handles &= verdict == TK_VERDICT_ALLOWED;
	}
	if (states >= 0)
		tk_syscall(SYS_munmap, states, size);
	return handles;
}

void tk_confinement_note(unsigned long mode, const void *filter)
{
	// Programs learn what the kernel offers by passing no filter.
	const struct sock_fprog *rules = filter;
	bool strict = mode == SECCOMP_MODE_STRICT;
	if (!strict && (mode != SECCOMP_MODE_FILTER || !rules || !rules->filter || !rules->len))
		return;

	// Strict mode lets a handler return, but takes away the clock that it reads.
	uint64_t forbidden[TK_COUNT(tk_forbidden_calls)] = {0};
	bool samples = !strict && read_filter(rules, forbidden);
	bool owns = tk_recording() && tk_session_owns_process();
	if (owns && !samples)
		stop_sampling();
	for (size_t i = 0; i < TK_COUNT(forbidden); i++)
		tk_forbidden_calls[i] |= strict ? UINT64_MAX : forbidden[i];
	if (owns && samples && !tk_confinement_allows_sessions())
		tk_session.shared->confined = TK_CONFINED_PARTLY;
}

void tk_confinement_note_prctl(int option, unsigned long a, unsigned long b)
{
	if (option == PR_SET_SECCOMP)
		tk_confinement_note(a, (const void *)b);
	else if (option == PR_SET_TSC && a == PR_TSC_SIGSEGV)
		tk_clock_avoid_vdso();
}
