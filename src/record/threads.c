// The lives of recorded threads.
#include "record/threads.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "process/clock.h"
#include "process/proc_files.h"
#include "record/inside/jvm.h"
#include "record/waits/waits.h"
#include "wire/records.h"

static pid_t outer_tid(const struct tk_recorded_process *process, pid_t own_tid)
{
	if (own_tid == process->own_pid)
		return process->pid;
	if (process->pid == process->own_pid)
		return own_tid;
	tk_id_list tids = {0};
	tk_list_threads(process->pid, &tids);
	pid_t found = 0;
	for (size_t i = 0; !found && i < tids.count; i++)
		if (tk_innermost_tid(process->pid, tids.items[i]) == own_tid)
			found = tids.items[i];
	free(tids.items);
	return found;
}

struct tk_recorded_thread *tk_thread_begin(struct tk_recording *recording,
					   struct tk_recorded_process *process, pid_t own_tid,
					   const char *name, int64_t time_ns, int64_t cpu_origin_ns)
{
	struct tk_recorded_thread *thread = TK_NEW(struct tk_recorded_thread, 1);
	pid_t tid = outer_tid(process, own_tid);
	*thread = (struct tk_recorded_thread){
		.row = tk_profile_add_thread(recording->profile, process->row, tid ? tid : own_tid,
					     name),
		.process = process,
		.tid = tid,
		.own_tid = own_tid,
		.first_name = tk_intern(recording->profile, name),
		.entry = TK_NO_STACK,
		.cpu_origin_ns = cpu_origin_ns,
		.ledger = {.period_ns = (int64_t)recording->settings.perf_period_ns,
			   .tick_ns = recording->tick_ns},
		.settled_ns = time_ns,
	};
	TK_PUSH(process->threads, thread);

	struct tk_thread *row = tk_thread_row(recording, thread);
	row->main = own_tid == process->own_pid;
	row->named = false;
	row->left_out = recording->thread_filter && !row->main;
	row->start_ns = time_ns;
	tk_waits_begin_thread(recording, thread);
	tk_log(TK_LOG_VERBOSE, "thread %d (%s) of process %d added", (int)row->tid, name,
	       process->pid);
	return thread;
}

// A perf period runs on from one thread into the next, so a short thread's samples can stand for
// more than its whole life.
static void take_back_excess(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_samples *samples = &tk_thread_row(recording, thread)->samples;
	int64_t excess_ns = thread->ledger.charged_ns - thread->final_cpu_ns;
	size_t last = samples->count;
	while (last && tk_sample_state(samples, last - 1) != TK_RUNNING)
		last--;
	if (excess_ns <= 0 || !last)
		return;
	double interval_ns = (double)recording->profile->interval_ns;
	int64_t weight_ns = llround(tk_sample_value(samples, last - 1, 0) * interval_ns);
	int64_t kept_ns = TK_MAX((weight_ns - excess_ns) / TK_US * TK_US, TK_US);
	tk_samples_set_value(samples, last - 1, 0, (double)kept_ns / interval_ns);
	thread->ledger.charged_ns -= weight_ns - kept_ns;
}

void tk_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread,
		   int64_t time_ns)
{
	struct tk_thread *row = tk_thread_row(recording, thread);
	row->end_ns = TK_MAX(time_ns, row->start_ns);
	take_back_excess(recording, thread);
	tk_thread_settle(recording, thread, row->end_ns, true);
	tk_waits_end_thread(recording, thread);

	struct tk_recorded_process *process = thread->process;
	size_t at = process->threads.count - 1;
	while (process->threads.items[at] != thread)
		at--;
	process->threads.items[at] = process->threads.items[--process->threads.count];
	free(thread);
}

struct tk_recorded_thread *tk_thread_find(const struct tk_recorded_process *process, pid_t own_tid)
{
	for (size_t at = process->threads.count; at--;)
		if (process->threads.items[at]->own_tid == own_tid)
			return process->threads.items[at];
	return NULL;
}

void tk_thread_rename(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      const char *name, bool by_exec)
{
	if (thread->has_given_name && !by_exec)
		return;
	thread->has_given_name = false;
	struct tk_thread *row = tk_thread_row(recording, thread);
	char room[64];
	row->name = tk_intern(recording->profile, tk_jvm_whole_name(recording, thread, name, room));
	if (by_exec)
		thread->first_name = row->name;
	row->named = !by_exec && (row->named || row->name.i != thread->first_name.i);
}

int64_t tk_thread_note_cpu(struct tk_recording *recording, struct tk_recorded_thread *thread,
			   uint64_t cpu_ns)
{
	// No thread can have run for longer than the recording, whatever its process claims.
	uint64_t used_ns = cpu_ns > (uint64_t)thread->cpu_origin_ns
				   ? cpu_ns - (uint64_t)thread->cpu_origin_ns
				   : 0;
	int64_t reading_ns = (int64_t)TK_MIN(used_ns, (uint64_t)(recording->now_ns + TK_SECOND));
	thread->final_cpu_ns = TK_MAX(thread->final_cpu_ns, reading_ns);
	return reading_ns;
}

bool tk_thread_stayed_awake(const struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	if (thread->sleeps.read_ns != recording->now_ns) {
		uint64_t before = thread->sleeps.count;
		thread->sleeps.unchanged = tk_read_task_sleeps(thread->process->pid, thread->tid,
							       &thread->sleeps.count) &&
					   thread->sleeps.count == before;
		thread->sleeps.read_ns = recording->now_ns;
	}
	return thread->sleeps.unchanged;
}

void tk_thread_settle(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      int64_t time_ns, bool ended)
{
	struct tk_profile *profile = recording->profile;
	int64_t shortfall_ns = tk_ledger_shortfall(&thread->ledger, thread->final_cpu_ns, ended);
	if (!shortfall_ns) {
		if (thread->final_cpu_ns - thread->ledger.charged_ns < recording->tick_ns)
			thread->settled_ns = time_ns;
		return;
	}
	// It is not known when it ran, only that it was since the books last balanced.
	int64_t start_ns = TK_MAX(TK_MIN(thread->settled_ns, time_ns - shortfall_ns),
				  tk_thread_row(recording, thread)->start_ns);
	struct tk_sample sample = {
		.start_ns = start_ns,
		.duration_ns = TK_MAX(time_ns - start_ns, INT64_C(0)),
		.stack = tk_stacks_intern(&profile->stacks, thread->entry,
					  tk_profile_synthetic_frame(profile, TK_UNSAMPLED_NAME)),
	};
	tk_recording_add_sample(recording, thread, sample, shortfall_ns);
	thread->settled_ns = time_ns;
}

void tk_thread_poll_name(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	char name[TK_COMM_BYTES + 1];
	if (!tk_read_task_file(thread->process->pid, thread->tid, "comm", name, sizeof name))
		return;
	name[strlen(name) - (*name != 0)] = 0;
	tk_thread_rename(recording, thread, name, false);
}
