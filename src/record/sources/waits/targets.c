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

void tk_wait_sources_forget_rows(struct tk_recording *recording)
{
	struct tk_wait_sources *sources = recording->waits;
	tk_map_release(&sources->paths);
	tk_map_release(&sources->shared);
	tk_map_release(&sources->pipe_at);
	TK_CLEAR(sources->pipes);
}

void tk_wait_sources_destroy(struct tk_recording *recording)
{
	struct tk_wait_sources *sources = recording->waits;
	if (!sources)
		return;
	tk_wait_sources_forget_rows(recording);
	tk_sockets_forget(recording);
	for (size_t i = 0; i < sources->symbols.count; i++)
		tk_data_symbols_destroy(sources->symbols.items[i]);
	free(sources->symbols.items);
	tk_map_release(&sources->symbols_at);
	free(TK_TAKE(recording->waits));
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
