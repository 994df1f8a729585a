// Hands each type of wait to the code that knows it, and deals with threads, children and signals.
#include "record/sources/waits/targets.h"

#include "record/model/tasks.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/pipes.h"
#include "record/sources/waits/sockets.h"
#include "record/sources/waits/state.h"

void tk_wait_sources_create(struct tk_recording *recording)
{
	recording->waits = TK_NEW(struct tk_wait_sources, 1);
}

static void forget_rows(struct tk_wait_sources *sources)
{
	tk_map_release(&sources->paths);
	tk_map_release(&sources->shared);
	tk_map_release(&sources->pipe_at);
	TK_CLEAR(sources->pipes);
	tk_map_release(&sources->inner_at);
	TK_CLEAR(sources->inner);
}

void tk_wait_sources_destroy(struct tk_recording *recording)
{
	struct tk_wait_sources *sources = recording->waits;
	if (!sources)
		return;
	forget_rows(sources);
	tk_sockets_forget(recording);
	for (size_t i = 0; i < sources->symbols.count; i++)
		tk_data_symbols_destroy(sources->symbols.items[i]);
	free(sources->symbols.items);
	tk_map_release(&sources->symbols_at);
	tk_wait_pairs_release(&sources->pairs);
	free(TK_TAKE(recording->waits));
}

void tk_wait_sources_remap(struct tk_recording *recording, struct tk_copier *copier)
{
	forget_rows(recording->waits);
	tk_wait_pairs_remap(&recording->waits->pairs, copier);
	for (size_t i = 0; i < recording->processes.count; i++)
		recording->processes.items[i]->last_thread.is_known = false;
}

// Ids from a pid namespace of the program's own are kept apart from the recorder's.
uint64_t tk_signal_key(const struct tk_recorded_process *sender, uint64_t pid)
{
	return tk_wake_key(TK_KEY_SIGNAL, pid, sender->own_pid != sender->pid);
}

static struct tk_wait_target thread_target(struct tk_recording *recording,
					   const struct tk_recorded_process *process, uint64_t tid)
{
	const struct tk_recorded_thread *joined = tk_thread_find_own(process, (pid_t)tid);
	uint32_t peer = joined ? joined->row : TK_NONE;
	struct tk_wait_target target = tk_target_for(
		recording, (struct tk_wait_object){TK_WAIT_THREAD, process->row, tid}, peer,
		TK_BY_EXIT, tk_wake_key(TK_KEY_THREAD_EXIT, (uint64_t)process->pid, tid));
	target.awaited = peer;
	return target;
}

static struct tk_wait_target child_target(struct tk_recording *recording,
					  const struct tk_recorded_process *parent,
					  const struct tk_waited *on)
{
	uint64_t wanted = on->flags & TK_WAITED_ANY_CHILD ? 0 : on->id;
	const struct tk_recorded_process *child =
		wanted && parent->own_pid == parent->pid ? tk_process_find(recording, (pid_t)wanted)
							 : NULL;
	const struct tk_recorded_thread *main = child ? tk_thread_find(child, child->pid) : NULL;
	uint32_t peer = main ? main->row : TK_NONE;
	struct tk_wait_target target = tk_target_for(
		recording, (struct tk_wait_object){TK_WAIT_CHILD, parent->row, wanted}, peer,
		on->id ? TK_BY_EXIT : TK_BY_ANY_CHILD,
		tk_wake_key(on->id ? TK_KEY_CHILD_EXIT : TK_KEY_ANY_CHILD, (uint64_t)parent->pid,
			    on->id));
	target.awaited = peer;
	return target;
}

// Only some of the records for a file have its path.
static struct tk_wait_target file_target(struct tk_recording *recording, uint64_t id,
					 const char *path)
{
	tk_string_id name = tk_intern(recording->profile, path);
	uint32_t known = tk_map_get(&recording->waits->paths, id);
	if (id && *path)
		*tk_map_slot(&recording->waits->paths, id) = name.i;
	else if (!*path && known != TK_NONE)
		name.i = known;
	return tk_target_for(recording, (struct tk_wait_object){TK_WAIT_FILE, TK_NONE, 0, name},
			     TK_NONE, TK_BY_NO_THREAD, 0);
}

struct tk_wait_target tk_wait_target_of(struct tk_recording *recording,
					const struct tk_recorded_thread *thread,
					const struct tk_waited *on, const char *text,
					bool is_waiting)
{
	const struct tk_recorded_process *process = thread->process;
	struct tk_wait_object object = {TK_WAIT_OTHER, process->row};
	switch (on->type) {
	case TK_WAITED_FUTEX:
	case TK_WAITED_CONDVAR:
	case TK_WAITED_SEMAPHORE:
		return tk_futex_target(recording, thread, on, text);
	case TK_WAITED_THREAD:
		return thread_target(recording, process, on->id);
	case TK_WAITED_CHILD:
		return child_target(recording, process, on);
	case TK_WAITED_FILE:
		return file_target(recording, on->id, text);
	case TK_WAITED_PIPE:
		return tk_pipe_target(recording, thread, on, text, is_waiting);
	case TK_WAITED_INET:
	case TK_WAITED_UNIX:
		return tk_socket_target(recording, thread, on);
	case TK_WAITED_EVENTFD:
		object.name = tk_intern(recording->profile, "eventfd");
		object.address = on->id;
		return tk_target_for(recording, object, TK_NONE, TK_BY_DATA,
				     tk_wake_key(TK_KEY_EVENTFD, (uint64_t)process->pid, on->id));
	case TK_WAITED_SIGNAL:
		object.name = tk_intern(recording->profile, "signal");
		return tk_target_for(recording, object, TK_NONE, TK_BY_SIGNAL,
				     tk_signal_key(process, (uint64_t)process->own_pid));
	case TK_WAITED_TIMER:
	case TK_WAITED_POLL:
		object.kind = on->type == TK_WAITED_TIMER ? TK_WAIT_TIMER : TK_WAIT_POLL;
		return tk_target_for(recording, object, TK_NONE, TK_BY_NO_THREAD, 0);
	default:
		object.name = tk_intern(recording->profile, text);
		return *text ? tk_target_for(recording, object, TK_NONE, TK_BY_NO_THREAD, 0)
			     : (struct tk_wait_target){0};
	}
}

static void add_exit(struct tk_recording *recording, uint32_t row, tk_stack_id entry,
		     int64_t time_ns, uint64_t key)
{
	tk_wait_pairs_add_wake(&recording->waits->pairs, recording->profile,
			       (struct tk_seen_wake){key, time_ns, row, entry, 1, .is_exit = true});
}

void tk_wait_sources_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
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

void tk_wait_sources_end_process(struct tk_recording *recording,
				 struct tk_recorded_process *process)
{
	const struct tk_process *row = tk_process_row(recording, process);
	if (!process->gone || !process->last_thread.is_known)
		return;
	const struct tk_recorded_process *parent =
		tk_process_find(recording, (pid_t)row->parent_pid);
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
