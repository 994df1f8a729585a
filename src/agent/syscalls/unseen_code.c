// Withdraws the agent before a call that could give the program code that is not patched, other
// than by mapping it.
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/uio.h>

#include "agent/lifecycle/code.h"
#include "agent/lifecycle/withdrawal.h"
#include "agent/patch/numbers.h"
#include "agent/session/modules.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/system/arguments.h"

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

// Dropped pages of a binary are read from its file again, without the jumps to the trampolines.
static void withdraw_for_dropped_pages(void *range)
{
	const struct iovec *dropped = range;
	tk_withdraw(TK_OBSTACLE_OWN_SYSTEM_CALLS);
	// Without the loader's calls, not even a marker's stack could be walked safely.
	if (tk_code_has_loader((uintptr_t)dropped->iov_base, dropped->iov_len))
		atomic_store(tk_session.recording, false);
}

TK_INTERCEPT static void before_advice(long advice, const struct iovec *range)
{
	if (((int)advice == MADV_DONTNEED || (int)advice == MADV_DONTNEED_LOCKED) &&
	    tk_intercepting &&
	    tk_modules_are_patched_in((uintptr_t)range->iov_base, range->iov_len) &&
	    tk_session_owns_process())
		tk_on_work_stack(withdraw_for_dropped_pages, (void *)range);
}

TK_INTERCEPT bool tk_intercept_unseen_code(struct tk_syscall *call)
{
	const long *args = call->args;
	int number = (int)call->number;
	if (number == SYS_madvise) {
		before_advice(args[2], &(struct iovec){(void *)args[0], (size_t)args[1]});
	} else if (number == SYS_process_madvise) {
		const struct iovec *ranges = (const struct iovec *)args[1];
		if ((size_t)args[2] <= UIO_MAXIOV &&
		    tk_range_is_readable(ranges, (size_t)args[2] * sizeof *ranges, &(uintptr_t){0}))
			for (long i = 0; i < args[2]; i++)
				before_advice(args[3], &ranges[i]);
	} else if (number == SYS_shmat ? args[2] & SHM_EXEC
				       : (int)args[0] != -1 && args[0] & READ_IMPLIES_EXEC) {
		tk_on_work_stack(tk_withdraw_own_process, (void *)TK_OBSTACLE_GENERATED_CODE);
	}
	return false;
}
