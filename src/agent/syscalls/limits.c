// Stands in for the calls that set and read RLIMIT_AS and RLIMIT_DATA.
#include "agent/syscalls/limits.h"

#include <sys/resource.h>

#include "agent/session/session.h"
#include "wire/program.h"

// `program` counts while the kernel has `real`.
static struct raised_limit {
	int resource;
	bool is_raised;
	struct rlimit program, real;
} limits[] = {{RLIMIT_AS}, {RLIMIT_DATA}};

// It goes on working after a withdrawal, so callers make sure that the call is allowed.
TK_INLINE long own_limit(int resource, const struct rlimit *wanted, struct rlimit *old)
{
	return tk_syscall6(SYS_prlimit64, 0, resource, (long)wanted, (long)old, 0, 0);
}

TK_INLINE bool is_raised(const struct raised_limit *limit, struct rlimit real)
{
	return limit->is_raised && real.rlim_cur == limit->real.rlim_cur &&
	       real.rlim_max == limit->real.rlim_max;
}

TK_INLINE bool is_too_low(rlim_t wanted)
{
	return tk_memory_bytes > wanted / TK_AGENT_SHARE_OF_LIMIT;
}

TK_INLINE rlim_t add_agents_memory(rlim_t wanted)
{
	return is_too_low(wanted) ? wanted + tk_memory_bytes : wanted;
}

// `seen` is what the program believes the limit to be, which is really `real`.
TK_INLINE long set_limit(struct raised_limit *limit, struct rlimit wanted, struct rlimit seen,
			 struct rlimit real)
{
	// Raising the hard limit must take privilege, as it would have, and lowering it must not.
	rlim_t hard = wanted.rlim_max > seen.rlim_max
			      ? TK_MAX(wanted.rlim_max, real.rlim_max + 1)
			      : TK_MIN(add_agents_memory(wanted.rlim_max), real.rlim_max);
	real = (struct rlimit){TK_MIN(add_agents_memory(wanted.rlim_cur), hard), hard};
	long result = own_limit(limit->resource, &real, NULL);
	if (!result) {
		limit->is_raised = true;
		limit->program = wanted;
		limit->real = real;
		tk_memory_granted[limit->resource] =
			real.rlim_cur - TK_MIN(wanted.rlim_cur, real.rlim_cur);
	}
	return result;
}

TK_INTERCEPT bool tk_intercept_limit(struct tk_syscall *call)
{
	int number = (int)call->number;
	const long *args = call->args + (number == SYS_prlimit64);
	struct raised_limit *limit = &limits[(int)args[0] == RLIMIT_DATA];
	const struct rlimit *wanted = number == SYS_getrlimit ? NULL : (const void *)args[1];
	struct rlimit *old = (void *)(number == SYS_prlimit64   ? args[2]
				      : number == SYS_getrlimit ? args[1]
								: 0);
	bool is_own = number != SYS_prlimit64 || !(pid_t)call->args[0] ||
		      (pid_t)call->args[0] == tk_session.pid;
	if ((int)args[0] != limit->resource || !is_own || !(wanted || (old && limit->is_raised)) ||
	    (tk_intercepting && tk_call_is_forbidden(SYS_prlimit64)))
		return false;
	// The kernel reads the new limit before it looks at the resource.
	if (wanted &&
	    (own_limit(-1, wanted, NULL) != -EINVAL || wanted->rlim_cur > wanted->rlim_max ||
	     !(limit->is_raised || is_too_low(wanted->rlim_cur)) ||
	     (tk_intercepting && !tk_session_owns_process())))
		return false;
	struct rlimit real = {0};
	if (own_limit(limit->resource, NULL, &real))
		return false;

	struct rlimit seen = is_raised(limit, real) ? limit->program : real;
	call->number = wanted ? set_limit(limit, *wanted, seen, real) : 0;
	// The kernel finds out whether it can be written.
	if (!call->number && old && !(call->number = own_limit(limit->resource, NULL, old)))
		*old = seen;
	return true;
}

TK_INTERCEPT void tk_limits_lower(void)
{
	for (const struct raised_limit *limit = limits; limit < limits + TK_COUNT(limits);
	     limit++) {
		struct rlimit real = {0};
		if (limit->is_raised && !own_limit(limit->resource, NULL, &real) &&
		    is_raised(limit, real))
			own_limit(limit->resource, &limit->program, NULL);
	}
}
