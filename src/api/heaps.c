// Hands the blocks of a program's own heaps to the agent, if there is one.
#include "api/thread.h"

void tokay_heap_allocate(struct tokay_heap *heap, const void *block, size_t size)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (agent && heap && block)
		agent->allocate(heap, block, size, TK_CALLER_SP());
}

void tokay_heap_free(struct tokay_heap *heap, const void *block)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (agent && heap)
		agent->free(heap, block);
}

void tokay_heap_free_range(struct tokay_heap *heap, const void *start, size_t size)
{
	const struct tk_agent_calls *agent = tk_agent();
	if (agent && heap)
		agent->free_range(heap, start, size);
}
