// Follows the calls that programs make through syscall(), because libc has no function for them or
// would refuse them. Chromium resets every signal's action so, after fork.
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "agent/calls.h"
#include "agent/hooks/hook.h"
#include "agent/signals/mask.h"
#include "agent/signals/signals.h"
#include "agent/signals/tick.h"
#include "wire/calls.h"

// The kernel answers a bad address with EFAULT, so the agent must not fault on one. Given no valid
// `how`, this call reads eight bytes and changes nothing.
static bool is_readable(const void *address, size_t size)
{
	const char *last = (const char *)address + size - sizeof(uint64_t);
	return !address ||
	       (tk_syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL &&
		tk_syscall(SYS_rt_sigprocmask, -1, last, NULL, sizeof(uint64_t)) == -EINVAL);
}

__attribute__((noinline)) static long set_trap_action(const struct tk_kernel_action *wanted,
						      struct tk_kernel_action *old)
{
	struct sigaction before, action = {0};
	if (wanted)
		action = (struct sigaction){.sa_sigaction = wanted->handler,
					    .sa_flags = (int)wanted->flags,
					    .sa_mask = {{wanted->mask}}};
	long result = tk_signals_set_action(SIGTRAP, wanted ? &action : NULL, &before);
	if (!result && old)
		*old = (struct tk_kernel_action){.handler = before.sa_sigaction,
						 .flags = (unsigned)before.sa_flags,
						 .restorer = before.sa_restorer,
						 .mask = before.sa_mask.__val[0]};
	return result;
}

static bool concerns_agent(const void *wanted, const void *old, size_t size, long mask_size)
{
	return mask_size == sizeof(uint64_t) && tk_session.number && is_readable(wanted, size) &&
	       is_readable(old, size) && tk_session_owns_process();
}

__attribute__((noinline)) static long time_poll(long number, long a, long b, long c, long d, long e,
						long f);

// The last call is a jump, as a call of clone needs.
TK_HOOK(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
	if (tk_is_poll_call(number))
		return time_poll(number, a, b, c, d, e, f);
	switch (number) {
	case SYS_seccomp:
		if (a == SECCOMP_SET_MODE_FILTER || (a == SECCOMP_SET_MODE_STRICT && !b))
			tk_confinement_note(a ? SECCOMP_MODE_FILTER : SECCOMP_MODE_STRICT,
					    (void *)c);
		break;
	case SYS_prctl:
		tk_confinement_note_prctl((int)a, (unsigned long)b, (unsigned long)c);
		break;
	case SYS_rt_sigaction:
		if (((int)a != SIGTRAP && (int)a != TK_TICK_SIGNAL) ||
		    !concerns_agent((void *)b, (void *)c, sizeof(struct tk_kernel_action), d))
			break;
		if ((int)a == SIGTRAP)
			return set_trap_action((void *)b, (void *)c);
		tk_tick_set_program_action((void *)b, (void *)c);
		return 0;
	case SYS_rt_sigprocmask:
		if (concerns_agent((void *)b, (void *)c, sizeof(uint64_t), d))
			return tk_mask_change_directly((int)a, (void *)b, (void *)c);
		break;
	default:
		break;
	}
	return TK_REAL(syscall)(number, a, b, c, d, e, f);
}

// The hook jumps here, so this function's caller is the program.
static long time_poll(long number, long a, long b, long c, long d, long e, long f)
{
	return tk_poll_through_syscall(TK_REAL(syscall), (uintptr_t)__builtin_return_address(0),
				       (uintptr_t)__builtin_dwarf_cfa(),
				       (long[]){number, a, b, c, d, e, f});
}
