// The hooks are installed once, and serve the children of fork too. Those begin with no blocks.
#include "agent/heap/heap.h"

#include "agent/heap/blocks.h"
#include "agent/heap/malloc.h"
#include "agent/heap/mappings.h"
#include "agent/heap/python.h"

void tk_heap_begin(int fd)
{
	static bool has_hooks, sees_malloc;
	if (!tk_session.settings.records_memory)
		return;
	struct tk_shared_heap *shared = &tk_session.shared->heap;
	if (!tk_heap_tables_open(fd)) {
		tk_heap_session = 0;
		shared->gaps |= TK_GAP_NO_MEMORY;
		return;
	}
	shared->levels = tk_session.heap_levels;
	tk_heap_reseed();
	tk_mappings_begin();
	if (!has_hooks) {
		has_hooks = true;
		sees_malloc = tk_malloc_hooks_install();
		tk_python_hooks_install();
	}
	if (!sees_malloc)
		shared->gaps |= TK_GAP_OWN_MALLOC;
}
