// Times the waits for children. A program that is a tracer is not shown its tracees' stops for
// samples: see syscalls/tracer.h.
#include <sys/resource.h>
#include <sys/wait.h>

#include "agent/syscalls/tracer.h"
#include "agent/system/hook.h"
#include "agent/waits/waits.h"

// `wanted` is above 0 for one child.
TK_INLINE void begin(struct tk_timed_wait *timed, const void *function, pid_t wanted, int options)
{
	tk_wait_begin(timed, options & WNOHANG ? NULL : tk_waits_thread(), function,
		      (struct tk_waited){TK_WAITED_CHILD, wanted > 0 ? 0 : TK_WAITED_ANY_CHILD,
					 .id = (uint64_t)TK_MAX(wanted, 0)});
}

// `found` is -1 if the call failed.
TK_INLINE void end(struct tk_timed_wait *timed, pid_t found)
{
	if (found < 0)
		tk_wait_note_error(timed, errno);
	else
		timed->on.id = (uint64_t)found;
	tk_wait_end(timed, found < 0 && !timed->flags ? TK_DID_NOT_SLEEP : TK_SHORTEST_SLEEP_NS);
}

#define WAIT_HOOK(name, parameters, arguments, wanted, options)                        \
	TK_HOOK(pid_t, name, parameters)                                               \
	{                                                                              \
		struct tk_timed_wait timed;                                            \
		begin(&timed, TK_REAL(name), wanted, options);                         \
		pid_t found;                                                           \
		while (tk_tracer_skip_status(found = TK_REAL(name) arguments, status)) \
			continue;                                                      \
		end(&timed, found);                                                    \
		return found;                                                          \
	}

WAIT_HOOK(wait, (int *status), (status), -1, 0)
WAIT_HOOK(waitpid, (pid_t pid, int *status, int options), (pid, status, options), pid, options)
WAIT_HOOK(wait3, (int *status, int options, struct rusage *usage), (status, options, usage), -1,
	  options)
WAIT_HOOK(wait4, (pid_t pid, int *status, int options, struct rusage *usage),
	  (pid, status, options, usage), pid, options)

TK_HOOK(int, waitid, (idtype_t type, id_t which, siginfo_t *info, int options))
{
	struct tk_timed_wait timed;
	begin(&timed, TK_REAL(waitid), type == P_PID ? (pid_t)which : -1, options);
	int result;
	while (tk_tracer_skip_info(result = TK_REAL(waitid)(type, which, info, options), info))
		continue;
	end(&timed, result ? -1 : info ? info->si_pid : 0);
	return result;
}
