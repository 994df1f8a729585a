// Makes mlockall lock the program's memory alone. The agent's would count against the program's
// limit, and all become resident.
#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/session/modules.h"
#include "agent/signals/mask.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/system/maps.h"
#include "agent/system/memory.h"

struct locking {
	int flags;
	size_t program_bytes;
	long result;
};

// The first part of the mapping from `address` on that is the agent's. It may be empty.
static struct tk_address_range agents_part(const struct tk_own_mapping *mapping, uintptr_t address)
{
	if (mapping->is_shared_with_recorder)
		return (struct tk_address_range){address, mapping->end};
	struct tk_address_range part = tk_memory_next(address);
	const struct tk_module *agent = tk_module_find((uintptr_t)agents_part);
	if (agent && agent->end > address && agent->first_page < part.start)
		part = (struct tk_address_range){agent->first_page, tk_page_end(agent->end - 1)};
	return (struct tk_address_range){TK_MIN(TK_MAX(part.start, address), mapping->end),
					 TK_MIN(part.end, mapping->end)};
}

static bool count_mapping(void *context, const struct tk_own_mapping *mapping)
{
	struct locking *locking = context;
	for (uintptr_t at = mapping->start; at < mapping->end;) {
		struct tk_address_range agents = agents_part(mapping, at);
		locking->program_bytes += agents.start - at;
		at = agents.end;
	}
	return true;
}

// Like mlockall, it passes over a mapping that cannot be made resident.
static bool lock_mapping(void *context, const struct tk_own_mapping *mapping)
{
	const struct locking *locking = context;
	for (uintptr_t at = mapping->start; at < mapping->end;) {
		struct tk_address_range agents = agents_part(mapping, at);
		if (agents.start > at)
			tk_syscall(SYS_mlock2, at, agents.start - at,
				   locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
		if (agents.end > agents.start)
			tk_syscall(SYS_munlock, agents.start, agents.end - agents.start);
		at = agents.end;
	}
	return true;
}

static void lock_program(void *argument)
{
	struct locking *locking = argument;
	if (tk_call_is_forbidden(SYS_mlock2) || !tk_maps_visit(count_mapping, locking)) {
		locking->result = tk_syscall6(SYS_mlockall, locking->flags, 0, 0, 0, 0, 0);
		return;
	}
	// This asks the kernel's permission, and makes nothing resident.
	locking->result = tk_syscall6(SYS_mlockall, MCL_CURRENT | MCL_ONFAULT, 0, 0, 0, 0, 0);
	struct rlimit limit = {0};
	tk_syscall(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
	if (locking->result &&
	    (locking->result != -ENOMEM || locking->program_bytes > limit.rlim_cur))
		return;
	if (locking->result)
		tk_syscall(SYS_munlockall);
	tk_maps_visit(lock_mapping, locking);
	locking->result =
		locking->flags & MCL_FUTURE
			? tk_syscall6(SYS_mlockall, locking->flags & ~MCL_CURRENT, 0, 0, 0, 0, 0)
			: 0;
}

TK_INTERCEPT bool tk_intercept_mlockall(struct tk_syscall *call)
{
	struct locking locking = {(int)call->args[0]};
	if (locking.flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
		return false;
	tk_memory_would_be_locked |= locking.flags & MCL_FUTURE;
	if (!(locking.flags & MCL_CURRENT) || tk_call_is_forbidden(SYS_mlockall) ||
	    !tk_on_work_stack(lock_program, &locking))
		return false;
	call->number = locking.result;
	return true;
}

static void lock_program_after_withdrawal(void *locking)
{
	tk_confinement_allow_unfiltered();
	lock_program(locking);
	tk_confinement_forbid_all();
}

// A filter may have been set unseen, so the agent makes its own calls only if it has to.
TK_INTERCEPT bool tk_retry_mlockall(struct tk_syscall *call)
{
	struct locking locking = {(int)call->args[0]};
	if (tk_syscall_make(call) != -ENOMEM)
		return true;
	uint64_t mask = tk_mask_set_real(UINT64_MAX);
	tk_on_work_stack_of(tk_thread_of_caller(), lock_program_after_withdrawal, &locking);
	tk_mask_set_real(mask);
	call->number = locking.result;
	return true;
}
