// Finds the process, thread or counter that each of a Perfetto trace's tracks belongs to.
#include "base/hash.h"
#include "base/text.h"
#include "formats/perfetto/trace.h"

enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	TREE_PROCESS_PID = 1,
	TREE_PROCESS_COMMAND = 3,
	TREE_THREAD_TID = 1,
	TREE_THREAD_NAME = 2,
	TREE_THREAD_PID = 3,

	// A track that is further below its process or thread, as in a cycle, belongs to neither.
	MOST_PARENTS = 100,
};

static void set_name(struct tk_map *names, uint64_t key, tk_string_id name)
{
	if (name.i)
		*tk_map_slot(names, key) = name.i;
}

static tk_string_id name_in(const struct tk_map *names, uint64_t key)
{
	uint32_t name = tk_map_get(names, key);
	return (tk_string_id){name == TK_NONE ? 0 : name};
}

// Sandboxed processes number their threads themselves, so a tid alone is not enough.
static uint64_t key_of(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

// The command line's first word is the name, unless there is another.
static void read_command(struct tk_pf_trace *trace, int32_t pid, struct tk_cursor message,
			 unsigned number)
{
	TK_AUTO(buffer) struct tk_buffer command = {0};
	TK_PROTO_EACH(field, message, &trace->fault) {
		if (field.number != number)
			continue;
		if (command.size)
			tk_buffer_byte(&command, ' ');
		else
			set_name(&trace->name_by_pid, (uint32_t)pid,
				 tk_pf_text(trace, field.bytes));
		tk_buffer_put(&command, field.bytes.at, tk_cursor_left(&field.bytes));
	}
	set_name(&trace->command_by_pid, (uint32_t)pid,
		 tk_intern(trace->profile, tk_buffer_string(&command)));
}

void tk_pf_read_process(struct tk_pf_trace *trace, struct tk_cursor message)
{
	int32_t pid = (int32_t)tk_pf_get(trace, message, TK_PF_PROCESS_PID).value;
	read_command(trace, pid, message, TK_PF_PROCESS_COMMAND);
	set_name(&trace->name_by_pid, (uint32_t)pid,
		 tk_pf_text(trace, tk_pf_get(trace, message, TK_PF_PROCESS_NAME).bytes));
}

void tk_pf_read_thread(struct tk_pf_trace *trace, struct tk_cursor message)
{
	struct tk_proto_numbers ids = tk_proto_numbers_in(message, &trace->fault);
	int32_t pid = (int32_t)ids.of[TK_PF_THREAD_PID], tid = (int32_t)ids.of[TK_PF_THREAD_TID];
	tk_string_id name = tk_pf_text(trace, tk_pf_get(trace, message, TK_PF_THREAD_NAME).bytes);
	*tk_map_slot(&trace->pid_by_tid, (uint32_t)tid) = (uint32_t)pid;
	uint32_t thread = tk_pf_thread(trace, pid, tid);
	if (name.i)
		trace->profile->threads.items[thread].name = name;
}

void tk_pf_read_process_tree(struct tk_pf_trace *trace, struct tk_cursor message)
{
	TK_PROTO_EACH(field, message, &trace->fault) {
		if (field.number != TREE_PROCESS && field.number != TREE_THREAD)
			continue;
		struct tk_proto_numbers ids = tk_proto_numbers_in(field.bytes, &trace->fault);
		if (field.number == TREE_PROCESS) {
			uint32_t pid = (uint32_t)ids.of[TREE_PROCESS_PID];
			*tk_map_slot(&trace->pid_by_tid, pid) = pid;
			read_command(trace, (int32_t)pid, field.bytes, TREE_PROCESS_COMMAND);
			continue;
		}
		uint32_t tid = (uint32_t)ids.of[TREE_THREAD_TID];
		*tk_map_slot(&trace->pid_by_tid, tid) = (uint32_t)ids.of[TREE_THREAD_PID];
		set_name(&trace->name_by_tid, tid,
			 tk_pf_text(trace, tk_pf_get(trace, field.bytes, TREE_THREAD_NAME).bytes));
	}
}

static struct tk_pf_track *track_of(struct tk_pf_trace *trace, uint64_t uuid)
{
	uint32_t *row = tk_map_slot(&trace->track_by_uuid, uuid);
	if (*row == TK_NONE) {
		*row = (uint32_t)trace->tracks.count;
		TK_PUSH(trace->tracks, {.thread = TK_NONE, .counter = TK_NONE});
	}
	return &trace->tracks.items[*row];
}

// A track may be described many times, and each time only in part.
void tk_pf_read_track(struct tk_pf_trace *trace, struct tk_cursor message)
{
	struct tk_pf_track *track =
		track_of(trace, tk_pf_get(trace, message, TK_PF_TRACK_UUID).value);
	TK_PROTO_EACH(field, message, &trace->fault) {
		switch (field.number) {
		case TK_PF_TRACK_PARENT:
			track->parent = field.value;
			break;
		case TK_PF_TRACK_NAME:
		case TK_PF_TRACK_STATIC_NAME:
		case TK_PF_TRACK_ATRACE_NAME:
			track->name = tk_pf_text(trace, field.bytes);
			break;
		case TK_PF_TRACK_PROCESS:
			tk_pf_read_process(trace, field.bytes);
			track->has_pid = true;
			track->pid =
				(int32_t)tk_pf_get(trace, field.bytes, TK_PF_PROCESS_PID).value;
			break;
		case TK_PF_TRACK_THREAD:
			tk_pf_read_thread(trace, field.bytes);
			track->has_pid = track->has_tid = true;
			track->pid = (int32_t)tk_pf_get(trace, field.bytes, TK_PF_THREAD_PID).value;
			track->tid = (int32_t)tk_pf_get(trace, field.bytes, TK_PF_THREAD_TID).value;
			break;
		case TK_PF_TRACK_COUNTER:
			track->counter_descriptor = field.bytes;
			break;
		default:
			break;
		}
	}
}

static uint32_t process_of(struct tk_pf_trace *trace, int32_t pid)
{
	uint32_t *process = tk_map_slot(&trace->process_by_pid, (uint32_t)pid);
	if (*process == TK_NONE)
		*process = tk_profile_add_process(trace->profile, pid, pid ? "" : "System");
	return *process;
}

uint32_t tk_pf_thread(struct tk_pf_trace *trace, int32_t pid, int32_t tid)
{
	uint32_t *thread = tk_map_slot(&trace->thread_by_key, tk_hash_u64(key_of(pid, tid)));
	if (*thread == TK_NONE) {
		*thread = tk_profile_add_thread(trace->profile, process_of(trace, pid), tid, "");
		trace->profile->threads.items[*thread].main = pid == tid;
	}
	return *thread;
}

uint32_t tk_pf_named_thread(struct tk_pf_trace *trace, int32_t pid, tk_string_id name)
{
	uint32_t *thread = tk_map_slot(&trace->thread_by_key,
				       tk_hash_add(tk_hash_u64(key_of(pid, -1)), name.i));
	if (*thread == TK_NONE)
		*thread = tk_profile_add_thread(trace->profile, process_of(trace, pid), 0,
						name.i ? tk_string(trace->profile, name) : "Async");
	return *thread;
}

// The nearest track, from `uuid` upwards, that is a process's or a thread's, or else an empty one.
// Its name is replaced by the first on the way.
static struct tk_pf_track find_owner(const struct tk_pf_trace *trace, uint64_t uuid)
{
	tk_string_id name = {0};
	for (int i = 0; i < MOST_PARENTS; i++) {
		uint32_t row = tk_map_get(&trace->track_by_uuid, uuid);
		if (row == TK_NONE)
			break;
		struct tk_pf_track track = trace->tracks.items[row];
		track.name = name = name.i ? name : track.name;
		if (track.has_pid)
			return track;
		if (!(uuid = track.parent))
			break;
	}
	return (struct tk_pf_track){.name = name};
}

uint32_t tk_pf_thread_of_track(struct tk_pf_trace *trace, uint64_t uuid)
{
	struct tk_pf_track *track = track_of(trace, uuid);
	if (track->thread == TK_NONE) {
		struct tk_pf_track owner = find_owner(trace, uuid);
		track->thread = owner.has_tid ? tk_pf_thread(trace, owner.pid, owner.tid)
					      : tk_pf_named_thread(trace, owner.pid, owner.name);
	}
	return track->thread;
}

static uint32_t add_counter(struct tk_pf_trace *trace, int32_t pid, tk_string_id name,
			    tk_string_id unit)
{
	TK_PUSH(trace->profile->counters, {process_of(trace, pid), name, unit});
	return (uint32_t)trace->profile->counters.count - 1;
}

static void add_point(struct tk_profile *profile, uint32_t counter, struct tk_counter_point point)
{
	if (point.time_ns != TK_NO_TIME && isfinite(point.value))
		TK_PUSH(profile->counters.items[counter].points, point);
	else
		profile->quality.lost_markers++;
}

void tk_pf_count(struct tk_pf_trace *trace, int32_t pid, const char *name, const char *unit,
		 struct tk_counter_point point)
{
	struct tk_profile *profile = trace->profile;
	tk_string_id id = tk_intern(profile, name);
	uint32_t *counter = tk_map_slot(&trace->counter_by_key, key_of(pid, (int32_t)id.i));
	if (*counter == TK_NONE)
		*counter = add_counter(trace, pid, id, tk_intern(profile, unit));
	add_point(profile, *counter, point);
}

static tk_string_id unit_of(struct tk_pf_trace *trace, struct tk_cursor descriptor)
{
	uint64_t unit = tk_pf_get(trace, descriptor, TK_PF_COUNTER_UNIT).value;
	tk_string_id own =
		tk_pf_text(trace, tk_pf_get(trace, descriptor, TK_PF_COUNTER_UNIT_NAME).bytes);
	if (unit == TK_PF_UNIT_NS || unit == TK_PF_UNIT_BYTES)
		return tk_intern(trace->profile, unit == TK_PF_UNIT_NS ? "nanoseconds" : "bytes");
	return own.i ? own : tk_intern(trace->profile, "count");
}

// A profile's counters belong to processes, so that of a thread has the tid in its name.
static void start_counter(struct tk_pf_trace *trace, uint64_t uuid, struct tk_pf_track *track)
{
	struct tk_profile *profile = trace->profile;
	struct tk_pf_track owner = find_owner(trace, uuid);
	const char *name = track->name.i ? tk_string(profile, track->name) : "(unnamed)";
	TK_AUTO(free)
	char *title = owner.has_tid ? tk_format("%s (tid %d)", name, owner.tid) : tk_strdup(name);
	track->counter = add_counter(trace, owner.pid, tk_intern(profile, title),
				     unit_of(trace, track->counter_descriptor));
	struct tk_proto_numbers numbers =
		tk_proto_numbers_in(track->counter_descriptor, &trace->fault);
	track->multiplier = numbers.of[TK_PF_COUNTER_MULTIPLIER]
				    ? (double)(int64_t)numbers.of[TK_PF_COUNTER_MULTIPLIER]
				    : 1;
	track->incremental = numbers.of[TK_PF_COUNTER_INCREMENTAL];
}

bool tk_pf_count_on_track(struct tk_pf_trace *trace, const struct tk_pf_sequence *sequence,
			  uint64_t uuid, struct tk_counter_point point)
{
	struct tk_pf_track *track = track_of(trace, uuid);
	if (!track->counter_descriptor.at)
		return false;
	if (track->counter == TK_NONE)
		start_counter(trace, uuid, track);
	point.value *= track->multiplier;
	if (track->incremental) {
		point.value += track->sum_clearings == sequence->clearings ? track->sum : 0;
		track->sum = point.value;
		track->sum_clearings = sequence->clearings;
	}
	add_point(trace->profile, track->counter, point);
	return true;
}

void tk_pf_name_threads(struct tk_pf_trace *trace)
{
	struct tk_profile *profile = trace->profile;
	for (size_t i = 0; i < profile->processes.count; i++) {
		struct tk_process *process = &profile->processes.items[i];
		tk_string_id name = name_in(&trace->name_by_pid, (uint32_t)process->pid);
		name = name.i ? name : name_in(&trace->name_by_tid, (uint32_t)process->pid);
		const char *text = tk_string(profile, name);
		if (name.i && process->pid)
			process->name =
				*text == '/' ? tk_intern(profile, tk_base_name(text)) : name;
		process->command = name_in(&trace->command_by_pid, (uint32_t)process->pid);
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct tk_thread *thread = &profile->threads.items[i];
		if (!thread->name.i)
			thread->name = name_in(&trace->name_by_tid, (uint32_t)thread->tid);
		if (!thread->name.i && thread->main)
			thread->name = profile->processes.items[thread->process].name;
		if (!thread->name.i)
			thread->name = tk_intern(profile, "(unnamed)");
	}
}
