// Makes mlockall lock the program's memory alone. The agent's would count against the program's
// limit, and all become resident.
#include <sys/mman.h>
#include <sys/resource.h>

#include "agent/session/modules.h"
#include "agent/session/pool.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"
#include "agent/system/maps.h"
#include "agent/system/memory.h"

struct locking {
	int flags;
	size_t program_bytes;
	long result;
};

static bool is_agents(const struct tk_own_mapping *mapping)
{
	const struct tk_module *agent = tk_module_find((uintptr_t)is_agents);
	return mapping->is_shared_with_recorder || tk_pool_starts_at(mapping->start) ||
	       (agent && mapping->start >= agent->first_page &&
		mapping->end < agent->end + TK_PAGE_BYTES);
}

static bool count_mapping(void *context, const struct tk_own_mapping *mapping)
{
	struct locking *locking = context;
	if (!is_agents(mapping))
		locking->program_bytes += mapping->end - mapping->start;
	return true;
}

// Like mlockall, it passes over a mapping that cannot be made resident.
static bool lock_mapping(void *context, const struct tk_own_mapping *mapping)
{
	const struct locking *locking = context;
	size_t size = mapping->end - mapping->start;
	if (is_agents(mapping))
		tk_syscall(SYS_munlock, mapping->start, size);
	else
		tk_syscall(SYS_mlock2, mapping->start, size,
			   locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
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
	if (!(locking.flags & MCL_CURRENT) || !tk_on_work_stack(lock_program, &locking))
		return false;
	call->number = locking.result;
	return true;
}
