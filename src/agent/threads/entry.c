// Tells the recorder where a thread's own code begins.
#include "agent/threads/entry.h"

#include <string.h>

#include "agent/session/events.h"
#include "agent/session/modules.h"
#include "agent/stacks/labels.h"
#include "agent/stacks/stack.h"

enum {
	// The frames from the outermost to a thread's own code.
	MAIN_ENTRY_DEPTH = 4,
	OTHER_ENTRY_DEPTH = 3,
};

void tk_thread_send_entry(struct tk_agent_thread *thread)
{
	size_t size = thread->entry_depth * sizeof *thread->entry;
	// Where there is no memory for the ring, this must not be counted as a lost marker.
	if (!size || !thread->armed || thread->writing_event ||
	    !tk_ring_writer_grow(&thread->events, (uint32_t)size))
		return;
	struct tk_entry_record *record =
		tk_event_begin(thread, TK_RECORD_ENTRY, sizeof *record + size);
	if (!record)
		return;
	record->count = thread->entry_depth;
	for (uint32_t i = 0; i < thread->entry_depth; i++)
		record->frame_keys[i] =
			tk_module_share_frame_key(thread->entry[thread->entry_depth - 1 - i]);
	tk_event_end(thread, &record->record);
}

void tk_thread_recall_entry(struct tk_agent_thread *thread, const ucontext_t *context)
{
	bool whole = false;
	uint32_t wanted = thread->tid == tk_session.pid ? MAIN_ENTRY_DEPTH : OTHER_ENTRY_DEPTH;
	uint32_t depth = 0;
	const uint64_t *frame_keys =
		thread->entry_depth ? NULL : tk_labels_walk_bare(thread, context, &depth, &whole);
	if (whole && depth >= wanted) {
		memcpy(thread->entry, frame_keys + depth - wanted, wanted * sizeof *thread->entry);
		thread->entry_depth = wanted;
	}
	if (!thread->writing_event)
		tk_thread_send_entry(thread);
}

static void add_callers(void *registers)
{
	struct tk_agent_thread *thread = tk_this_thread;
	ucontext_t context;
	tk_context_of_frame(registers, &context);
	bool whole;
	uint32_t callers = tk_stack_walk(thread, &context, thread->entry + 1, NULL,
					 TK_MAX_BASE_DEPTH - 1, &whole);
	thread->entry_depth += whole ? callers : 0;
}

void tk_thread_note_entry(const void *function)
{
	struct tk_agent_thread *thread = tk_this_thread;
	if (!thread || !tk_recording())
		return;
	thread->entry[0] = tk_frame_key_of((uintptr_t)function);
	thread->entry_depth = 1;
	struct tk_frame_registers here = tk_frame_registers_here();
	tk_stack_call_with_room(thread, add_callers, &here);
	tk_thread_send_entry(thread);
}
