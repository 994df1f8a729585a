// Keeps the labels that a managed runtime pushes.
#include "agent/api/runtime_labels.h"

#include "agent/stacks/labels.h"
#include "agent/threads/join.h"

void tk_label_push(const char *name, const char *category, const char *text, uint64_t place)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (!thread)
		return;
	if (!thread->labels.of_runtime)
		thread->labels.of_runtime = tk_memory_map(sizeof(struct tk_labels));
	struct tk_labels *labels = thread->labels.of_runtime;
	if (!labels)
		return;
	if (!thread->labels.of[TK_LABELS_OF_RUNTIME]) {
		labels->count = labels->skipped = labels->overflowed = 0;
		tk_labels_bind(thread, TK_LABELS_OF_RUNTIME, labels);
	}
	tk_labels_push(labels, place, 0, name, category, text);
}

void tk_label_pop(uint64_t place)
{
	struct tk_agent_thread *thread = tk_calling_thread();
	if (thread && thread->labels.of[TK_LABELS_OF_RUNTIME])
		tk_labels_pop(thread->labels.of[TK_LABELS_OF_RUNTIME], place);
}
