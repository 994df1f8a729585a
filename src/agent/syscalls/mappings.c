// Shows the heap's sampler the calls that map and unmap memory.
#include <sys/mman.h>

#include "agent/heap/mappings.h"
#include "agent/lifecycle/code.h"
#include "agent/signals/work_stack.h"
#include "agent/syscalls/interceptors.h"

// Above this, no length is valid.
#define MOST_MAPPING_BYTES (UINT64_C(1) << 47)

TK_INLINE bool matters(const struct tk_syscall *call)
{
	const long *args = call->args;
	switch ((int)call->number) {
	case SYS_mmap:
		return args[3] & MAP_ANONYMOUS || (args[3] & MAP_FIXED && tk_mapping_serial);
	case SYS_munmap:
		return tk_mapping_serial && !(args[0] % TK_PAGE_BYTES) &&
		       (uint64_t)args[1] < MOST_MAPPING_BYTES;
	case SYS_mremap:
		return tk_mapping_serial;
	default:
		return tk_mapping_serial && (int)args[2] != PROT_NONE;
	}
}

TK_INTERCEPT bool tk_intercept_memory(struct tk_syscall *call)
{
	struct tk_mapping_change change = {call, (int)call->number, tk_mapping_serial};
	bool is_followed = tk_heap_is_on() && !tk_session.shared->stopped && matters(call);
	// A thread may unmap its own stack, so the program's instruction has to make that call.
	bool unmaps = change.number == SYS_munmap;
	bool made = !unmaps && change.number != SYS_mremap && tk_intercept_mapping(call);
	if (!is_followed)
		return made;
	if (!made && !unmaps)
		tk_syscall_make(call);
	if (call->number >= 0 && !tk_on_work_stack(tk_mappings_note, &change))
		tk_session.shared->heap.gaps |= TK_GAP_MAPPINGS;
	return !unmaps;
}
