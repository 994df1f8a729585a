// Adds a wake under each key by which an exit may be waited for.
#include "record/model/exits.h"

#include "process/clock.h"
#include "record/model/wait_pairs.h"

static void add_exit(struct tk_recording *recording, uint32_t row, tk_stack_id entry,
		     int64_t time_ns, uint64_t key)
{
	tk_wait_pairs_add_wake(recording->pairs, recording->profile,
			       (struct tk_seen_wake){key, time_ns, row, entry, 1, .is_exit = true});
}

void tk_exits_add_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	const struct tk_thread *row = tk_thread_row(recording, thread);
	// Otherwise it is only the recording that has ended.
	if (tk_process_row(recording, process)->end_ns == TK_NO_TIME || process->gone)
		add_exit(recording, thread->row, thread->entry, row->end_ns,
			 tk_wake_key(TK_KEY_THREAD_EXIT, (uint64_t)process->pid,
				     (uint64_t)thread->own_tid));
	// The main thread stands for its process, unless others have long outlived it.
	const struct tk_thread *last =
		process->last_thread.is_known
			? &recording->profile->threads.items[process->last_thread.row]
			: NULL;
	if (!last || !last->main || row->main || row->end_ns > last->end_ns + 100 * TK_MS)
		process->last_thread = (struct tk_last_thread){true, thread->row, thread->entry};
}

void tk_exits_add_process(struct tk_recording *recording, const struct tk_recorded_process *process,
			  const struct tk_recorded_process *parent)
{
	const struct tk_process *row = tk_process_row(recording, process);
	if (!process->gone || !process->last_thread.is_known)
		return;
	uint64_t parent_pid = (uint64_t)row->parent_pid;
	bool is_nested = parent && parent->own_pid != parent->pid;
	const uint64_t keys[] = {
		tk_wake_key(TK_KEY_CHILD_EXIT, parent_pid,
			    (uint64_t)(is_nested ? process->own_pid : process->pid)),
		tk_wake_key(TK_KEY_ANY_CHILD, parent_pid, 0),
		tk_wake_key(TK_KEY_SIGNAL, is_nested ? (uint64_t)parent->own_pid : parent_pid,
			    is_nested),
	};
	for (size_t i = 0; i < TK_COUNT(keys); i++)
		add_exit(recording, process->last_thread.row, process->last_thread.entry,
			 row->end_ns, keys[i]);
	for (size_t i = 0; i < process->held_streams.count; i++)
		add_exit(recording, process->last_thread.row, process->last_thread.entry,
			 row->end_ns,
			 tk_wake_key(TK_KEY_STREAM, process->held_streams.items[i], 0) +
				 TK_STREAM_CLOSE);
}
