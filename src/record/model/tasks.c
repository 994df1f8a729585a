// Begins, names and ends processes and threads.
#include "record/model/tasks.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/prefix.h"
#include "base/text.h"
#include "record/model/exits.h"
#include "record/model/poll_calls.h"
#include "record/model/reconcile.h"
#include "record/model/samples.h"
#include "record/model/streams.h"

enum {
	MOST_PROGRAMS_WARNED_OF = 3,
	MOST_EARLIER_NAME_BYTES = 1024,
};

struct tk_recorded_process *tk_process_find(struct tk_recording *recording, pid_t pid)
{
	struct tk_recorded_process **processes = recording->processes.items;
	size_t count = recording->processes.count;
	size_t at = tk_map_get(&recording->process_at, (uint64_t)pid);
	if (at < count && processes[at]->pid == pid)
		return processes[at];
	for (at = count; at--;) {
		if (processes[at]->pid == pid) {
			*tk_map_slot(&recording->process_at, (uint64_t)pid) = (uint32_t)at;
			return processes[at];
		}
	}
	return NULL;
}

struct tk_recorded_process *tk_process_begin(struct tk_recording *recording, pid_t pid,
					     pid_t parent_pid, int64_t time_ns)
{
	const struct tk_recorded_process *parent = tk_process_find(recording, parent_pid);
	struct tk_recorded_process *process = TK_NEW(struct tk_recorded_process, 1);
	*process = (struct tk_recorded_process){
		.row = tk_profile_add_process(recording->profile, pid, ""),
		.pid = pid,
		.own_pid = pid,
		.exit_ns = TK_NO_TIME,
		.cpu.missed.checked_ns = time_ns,
	};
	struct tk_process *row = tk_process_row(recording, process);
	row->parent_pid = parent_pid;
	row->start_ns = time_ns;
	if (parent) {
		row->name = tk_process_row(recording, parent)->name;
		row->command = tk_process_row(recording, parent)->command;
		process->inherits_method =
			parent->inherits_method || parent->method > TK_METHOD_AGENT;
		process->reason = process->inherits_method && parent->reason
					  ? "its parent has no agent"
					  : NULL;
	}

	if (recording->process_at.entries.count > 2 * recording->processes.count + 64)
		tk_map_release(&recording->process_at);
	*tk_map_slot(&recording->process_at, (uint64_t)pid) = (uint32_t)recording->processes.count;
	TK_PUSH(recording->processes, process);
	recording->hooks->process_began(recording, process);
	return process;
}

struct tk_recorded_thread *tk_process_end_program(struct tk_recording *recording,
						  struct tk_recorded_process *process,
						  int64_t time_ns, bool keeps_main)
{
	recording->hooks->program_ended(recording, process, time_ns);
	tk_process_free_blocks(recording, process, time_ns);
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	if (main)
		tk_poll_calls_restart(main->offcpu, time_ns);
	for (size_t at = process->threads.count; at--;) {
		struct tk_recorded_thread *thread = process->threads.items[at];
		if (thread == main ? !keeps_main
				   : tk_thread_row(recording, thread)->start_ns <= time_ns)
			tk_thread_end(recording, thread, time_ns);
	}
	if (!main || !keeps_main)
		return NULL;
	main->entry = TK_NO_STACK;
	main->has_given_name = false;
	return main;
}

void tk_process_end(struct tk_recording *recording, struct tk_recorded_process *process,
		    int64_t time_ns)
{
	struct tk_process *row = tk_process_row(recording, process);
	row->end_ns = TK_MAX(time_ns, row->start_ns);
	recording->hooks->program_ended(recording, process, time_ns);
	while (process->threads.count)
		tk_thread_end(recording, process->threads.items[process->threads.count - 1],
			      time_ns);
	tk_reconcile_ended_process(recording, process);
	recording->hooks->process_ended(recording, process);
	tk_exits_add_process(recording, process, tk_process_parent(recording, process));

	struct tk_recorded_process **processes = recording->processes.items;
	size_t at = --recording->processes.count;
	while (processes[at] != process)
		at--;
	memmove(processes + at, processes + at + 1,
		(recording->processes.count - at) * sizeof *processes);
	tk_blocks_release(&process->blocks);
	tk_map_release(&process->thread_at);
	tk_map_release(&process->counter_at);
	free(process->counters.items);
	free(process->held_streams.items);
	free(process->threads.items);
	free(process);
}

bool tk_is_process_title(const char *first_argument)
{
	size_t first_word = strcspn(first_argument, " ");
	return first_argument[first_word] && !memchr(first_argument, '/', first_word);
}

bool tk_is_joined_command(const char *first_argument)
{
	return !tk_is_process_title(first_argument) && strstr(first_argument, " -");
}

void tk_process_set_command(struct tk_recording *recording, struct tk_recorded_process *process,
			    const char *command)
{
	struct tk_profile *profile = recording->profile;
	const char *start = command + (*command == '\'');
	TK_AUTO(free)
	char *program = tk_strndup(start, strcspn(start, start == command ? " " : "'"));
	struct tk_process *row = tk_process_row(recording, process);
	TK_AUTO(free) char *joined = tk_is_joined_command(program) ? tk_strdup(program) : NULL;
	if (joined && strlen(start) <= strlen(joined) + 1) {
		command = joined;
		program[strcspn(program, " ")] = '\0';
	}
	// A child of fork inherits the title that its parent wrote over its arguments.
	bool is_title = tk_is_process_title(program);
	const struct tk_recorded_process *parent =
		is_title ? tk_process_parent(recording, process) : NULL;
	row->title = tk_intern(profile, is_title ? program : "");
	if (is_title)
		program[strcspn(program, ": ")] = '\0';
	row->name = parent ? tk_process_row(recording, parent)->name
			   : tk_intern(profile, tk_base_name(program));
	row->command = tk_intern(profile, command);
	process->stale_command = false;
}

// The length of the whole words that both texts start with.
static size_t shared_words(const char *a, const char *b)
{
	size_t length = 0;
	for (size_t at = 0;; at++) {
		if ((!a[at] || a[at] == ' ') && (!b[at] || b[at] == ' '))
			length = at;
		if (!a[at] || a[at] != b[at])
			return length;
	}
}

void tk_process_set_title(struct tk_recording *recording, struct tk_recorded_process *process,
			  const char *title)
{
	struct tk_process *row = tk_process_row(recording, process);
	size_t kept = shared_words(title, tk_string(recording->profile, row->title));
	TK_AUTO(free) char *stable = tk_format("%.*s", (int)kept, title);
	row->title = tk_intern(recording->profile, strchr(stable, ' ') ? stable : title);
}

bool tk_processes_share_command(const struct tk_recording *recording,
				const struct tk_recorded_process *a,
				const struct tk_recorded_process *b)
{
	return tk_process_row(recording, a)->command.i == tk_process_row(recording, b)->command.i;
}

void tk_process_name_sampler(struct tk_recording *recording, struct tk_recorded_process *process,
			     const char *sampler)
{
	tk_process_row(recording, process)->sampler = tk_intern(recording->profile, sampler);
}

void tk_process_set_method(struct tk_recording *recording, struct tk_recorded_process *process,
			   enum tk_method method, const char *reason)
{
	const char *sampler = method == TK_METHOD_PERF     ? "outside"
			      : method == TK_METHOD_PTRACE ? "ptrace"
							   : "";
	process->method = method;
	process->reason = reason;
	process->inherits_method = false;
	tk_process_name_sampler(recording, process, sampler);
	tk_process_row(recording, process)->no_agent_reason = tk_intern(recording->profile, reason);
}

void tk_warn_of_process(struct tk_recording *recording, const struct tk_recorded_process *process,
			const char *format, ...)
{
	char text[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);

	// The map counts the programs for each text, and holds a key for each that was named.
	const char *name = tk_process_name(recording, process);
	uint64_t key = tk_hash_bytes(text, strlen(text));
	uint64_t named_key = key ^ tk_hash_bytes(name, strlen(name));
	if (tk_map_get(&recording->warned, named_key) != TK_NONE)
		return;
	const char *space = *text == '\'' ? "" : " ";
	uint32_t *count = tk_map_slot(&recording->warned, key);
	if (*count + 1 == MOST_PROGRAMS_WARNED_OF) {
		tk_profile_warn(recording->profile, "at least one more program%s%s", space, text);
		return;
	}
	++*count;
	*tk_map_slot(&recording->warned, named_key) = 0;
	tk_profile_warn(recording->profile, "%s%s%s", name, space, text);
}

char *tk_process_thread_names(const struct tk_recording *recording,
			      const struct tk_recorded_process *process)
{
	const struct tk_profile *profile = recording->profile;
	TK_AUTO(buffer) struct tk_buffer names = {0};
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.items[i].process == process->row)
			tk_buffer_printf(&names, "%s%s", names.size ? ", " : "",
					 tk_string(profile, profile->threads.items[i].name));
	return tk_strdup(tk_buffer_string(&names));
}

size_t tk_recording_thread_count(const struct tk_recording *recording)
{
	size_t count = 0;
	for (size_t i = 0; i < recording->processes.count; i++)
		count += recording->processes.items[i]->threads.count;
	return count;
}

static void index_thread(struct tk_recorded_process *process, size_t at)
{
	*tk_map_slot(&process->thread_at, (uint64_t)process->threads.items[at]->tid) = (uint32_t)at;
}

struct tk_recorded_thread *tk_thread_begin(struct tk_recording *recording,
					   struct tk_recorded_process *process,
					   struct tk_thread_start start)
{
	pid_t own_tid = start.own_tid ? start.own_tid : start.tid;
	struct tk_recorded_thread *thread = TK_NEW(struct tk_recorded_thread, 1);
	*thread = (struct tk_recorded_thread){
		.row = tk_profile_add_thread(recording->profile, process->row,
					     start.tid ? start.tid : own_tid, start.name),
		.process = process,
		.tid = start.tid,
		.own_tid = own_tid,
		.start_ns = start.time_ns,
		.first_name = tk_intern(recording->profile, start.name),
		.entry = TK_NO_STACK,
		.cpu = {.period_ns = (int64_t)recording->settings.perf_period_ns,
			.tick_ns = recording->tick_ns,
			.origin_ns = start.cpu_origin_ns,
			.balanced_ns = start.time_ns},
	};
	TK_PUSH(process->threads, thread);
	size_t first_to_index = process->threads.count - 1;
	if (process->thread_at.entries.count > 2 * process->threads.count + 64) {
		tk_map_release(&process->thread_at);
		first_to_index = 0;
	}
	for (size_t at = first_to_index; at < process->threads.count; at++)
		index_thread(process, at);

	struct tk_thread *row = tk_thread_row(recording, thread);
	row->main = start.tid == process->pid;
	row->named = false;
	row->left_out = recording->thread_filter && !row->main;
	row->start_ns = start.time_ns;
	tk_offcpu_thread_begin(recording, thread);
	recording->hooks->thread_began(recording, thread);
	tk_log(TK_LOG_VERBOSE, "thread %d (%s) of process %d added", (int)row->tid, start.name,
	       process->pid);
	return thread;
}

void tk_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   int64_t time_ns)
{
	struct tk_thread *row = tk_thread_row(recording, thread);
	row->end_ns = TK_MAX(time_ns, row->start_ns);
	tk_thread_take_back_excess(recording, thread);
	tk_thread_settle(recording, thread, row->end_ns, true);
	recording->hooks->thread_ended(recording, thread);
	tk_offcpu_thread_end(recording, thread);
	tk_exits_add_thread(recording, thread);

	struct tk_recorded_process *process = thread->process;
	process->cpu.ended_ns += tk_cpu_time_total(&thread->cpu);
	size_t at = --process->threads.count;
	while (process->threads.items[at] != thread)
		at--;
	process->threads.items[at] = process->threads.items[process->threads.count];
	if (at < process->threads.count)
		index_thread(process, at);
	free(thread);
}

struct tk_recorded_thread *tk_thread_find(const struct tk_recorded_process *process, pid_t tid)
{
	size_t at = tk_map_get(&process->thread_at, (uint64_t)tid);
	bool found = at < process->threads.count && process->threads.items[at]->tid == tid;
	return found ? process->threads.items[at] : NULL;
}

struct tk_recorded_thread *tk_thread_find_own(const struct tk_recorded_process *process,
					      pid_t own_tid)
{
	if (process->own_pid == process->pid)
		return tk_thread_find(process, own_tid);
	for (size_t at = process->threads.count; at--;)
		if (process->threads.items[at]->own_tid == own_tid)
			return process->threads.items[at];
	return NULL;
}

// Keeps the thread's present name among its earlier ones. A thread that takes a new name for each
// job keeps only the first kilobyte of them.
static void remember_name(struct tk_profile *profile, struct tk_thread *row)
{
	TK_AUTO(free) char *line = tk_format("\n%s\n", tk_string(profile, row->name));
	const char *names = tk_string(profile, row->earlier_names);
	if (strlen(names) > MOST_EARLIER_NAME_BYTES || tk_after_prefix(names, line + 1) ||
	    strstr(names, line))
		return;
	TK_AUTO(free) char *longer = tk_format("%s%s", names, line + 1);
	row->earlier_names = tk_intern(profile, longer);
}

void tk_thread_rename(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const char *name, bool by_exec)
{
	if (thread->has_given_name && !by_exec)
		return;
	thread->has_given_name = false;
	struct tk_thread *row = tk_thread_row(recording, thread);
	char room[64];
	tk_string_id next = tk_intern(recording->profile,
				      recording->hooks->whole_name(recording, thread, name, room));
	// An inherited name is not kept: every worker would match its program's name.
	if (next.i != row->name.i && (row->named || (row->main && !by_exec)))
		remember_name(recording->profile, row);
	row->name = next;
	if (by_exec) {
		thread->first_name = row->name;
		// Those were another program's.
		row->earlier_names = (tk_string_id){0};
	}
	row->named = !by_exec && (row->named || row->name.i != thread->first_name.i);
}

void tk_thread_give_name(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const char *name)
{
	thread->has_given_name = false;
	tk_thread_rename(recording, thread, name, false);
	tk_thread_row(recording, thread)->named = thread->has_given_name = true;
}
