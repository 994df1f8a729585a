// Allocates the nodes of lists of parked labels, without a lock.
#include "agent/stacks/parked_labels.h"

#include "agent/system/memory.h"

enum {
	NODES_IN_BLOCK = 62,
};

// Any thread may push on this list. A thread that needs a node takes the whole list at once, which
// avoids the ABA problem of popping one.
static struct tk_parked_label *_Atomic freed;

void tk_parked_labels_free(struct tk_parked_label *list)
{
	struct tk_parked_label *last = list;
	if (!list)
		return;
	while (last->next)
		last = last->next;
	last->next = freed;
	while (!atomic_compare_exchange_weak(&freed, &last->next, list))
		continue;
}

static struct tk_parked_label *map_nodes(void)
{
	struct tk_parked_label *nodes = tk_memory_map(NODES_IN_BLOCK * sizeof *nodes);
	if (!nodes)
		return NULL;
	for (int i = 1; i < NODES_IN_BLOCK; i++)
		nodes[i - 1].next = &nodes[i];
	return nodes;
}

struct tk_parked_label *tk_parked_label_create(struct tk_parked_label **spare)
{
	struct tk_parked_label *node = *spare ? *spare : atomic_exchange(&freed, NULL);
	if (!node)
		node = map_nodes();
	*spare = node ? node->next : NULL;
	return node;
}
