// Searches the descriptors of the recorded processes, and then of the waiter's relatives.
#include "record/sources/waits/pipes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "process/descriptors.h"
#include "process/tasks.h"
#include "record/model/tasks.h"
#include "record/sources/waits/state.h"

// An answer is kept for at least this long.
#define SEARCH_PERIOD_NS (50 * TK_MS)

enum {
	MOST_PIPES = 16384,
	MOST_DESCRIPTORS = 1024, // That are searched in each process.
	MOST_RELATIVES = 64,
};

struct pipe_end {
	const char *link; // As /proc shows it.
	mode_t mode;      // The link's permission for that end.
};

static bool has_end(pid_t pid, struct pipe_end end)
{
	TK_AUTO(descriptors) struct tk_descriptors list = {pid, MOST_DESCRIPTORS};
	struct stat status;
	while (tk_descriptors_next(&list))
		if (!strcmp(list.target, end.link) &&
		    !fstatat(dirfd(list.folder), list.name, &status, AT_SYMLINK_NOFOLLOW) &&
		    status.st_mode & end.mode)
			return true;
	return false;
}

// A child of `parent` that is not recorded and has that end, or 0.
static pid_t search_children(struct tk_recording *recording, pid_t parent, struct pipe_end end)
{
	char children[MOST_RELATIVES * 8];
	tk_read_task_file(parent, parent, "children", children, sizeof children);
	for (char *at = children, *next;; at = next) {
		pid_t child = (pid_t)strtol(at, &next, 10);
		if (next == at || *next != ' ')
			return 0;
		if (!tk_process_find(recording, child) && has_end(child, end))
			return child;
	}
}

// A shell makes a pipeline's processes its children, and `tokay record` may be one of them.
static tk_string_id name_outsider(struct tk_recording *recording,
				  const struct tk_recorded_process *process, struct pipe_end end)
{
	pid_t parents[] = {process->pid, tk_process_parent_pid(recording, process), getppid()};
	pid_t found = 0;
	for (size_t i = 0; !found && i < TK_COUNT(parents); i++) {
		// A command's descendants are all recorded, though a new one may not be known yet.
		if (recording->runs_command && tk_process_find(recording, parents[i]))
			continue;
		found = search_children(recording, parents[i], end);
		if (!found && !tk_process_find(recording, parents[i]) && has_end(parents[i], end))
			found = parents[i];
	}
	char program[TK_COMM_BYTES + 1];
	if (!found || !tk_read_thread_name(found, found, program))
		return (tk_string_id){0};
	TK_AUTO(free)
	char *name = tk_format("pipe %s %s (pid %d)", end.mode == S_IWUSR ? "from" : "to", program,
			       found);
	return tk_intern(recording->profile, name);
}

static void search(struct tk_recording *recording, const struct tk_recorded_process *waiter,
		   struct pipe_end end, struct tk_known_pipe *known)
{
	const struct tk_recorded_process *peer = NULL;
	size_t others = 0;
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process != waiter && process->threads.count && has_end(process->pid, end)) {
			peer = process;
			others++;
		}
	}
	bool has_both_ends = has_end(waiter->pid, end);
	// The other end may have been closed since the wait.
	if (others || has_both_ends)
		known->is_sole = others == 1 && peer->threads.count == 1 && !has_both_ends;
	if (others == 1) {
		const struct tk_recorded_thread *main = tk_thread_find(peer, peer->pid);
		known->peer = (main ? main : peer->threads.items[0])->row;
	} else if (!others && !has_both_ends && known->peer == TK_NONE && !known->searched_ns &&
		   !known->name.i) {
		known->name = name_outsider(recording, waiter, end);
	}
}

struct tk_wait_target tk_pipe_target(struct tk_recording *recording,
				     const struct tk_recorded_thread *thread,
				     const struct tk_waited *on, const char *path, bool is_waiting)
{
	struct tk_wait_sources *sources = recording->waits;
	if (sources->pipes.count == MOST_PIPES) {
		sources->pipes.count = 0;
		tk_map_release(&sources->pipe_at);
	}
	bool writes = on->flags & TK_WAITED_TO_WRITE;
	uint32_t *at = tk_map_slot(&sources->pipe_at,
				   tk_hash_add(tk_hash_pair(thread->process->row, writes), on->id));
	if (*at == TK_NONE) {
		*at = (uint32_t)sources->pipes.count;
		TK_PUSH(sources->pipes, {.peer = TK_NONE});
	}
	struct tk_known_pipe *known = &sources->pipes.items[*at];
	bool is_fifo = *path == '/';
	if (is_fifo)
		known->name = tk_intern(recording->profile, path);

	bool is_due = !known->searched_ns ||
		      (is_waiting && recording->now_ns - known->searched_ns > SEARCH_PERIOD_NS);
	int64_t began_ns = is_due ? tk_wait_sources_begin_search(recording) : 0;
	if (began_ns) {
		TK_AUTO(free) char *link = tk_format("pipe:[%" PRIu64 "]", on->id);
		search(recording, thread->process,
		       (struct pipe_end){is_fifo ? path : link, writes ? S_IRUSR : S_IWUSR}, known);
		known->searched_ns = TK_MAX(recording->now_ns, INT64_C(1));
		tk_wait_sources_end_search(recording, began_ns);
	}

	struct tk_wait_object object = {TK_WAIT_PIPE, thread->process->row, on->id, known->name};
	uint64_t key = tk_wake_key(TK_KEY_STREAM, tk_stream_id(on, 1), 0);
	struct tk_wait_target target =
		tk_target_for(recording, object, known->peer, writes ? TK_BY_ROOM : TK_BY_DATA,
			      key + (writes ? TK_STREAM_ROOM : TK_STREAM_DATA));
	target.awaited = known->is_sole ? known->peer : TK_NONE;
	return target;
}
