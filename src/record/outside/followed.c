// Begins to follow processes and threads, with the best method that each allows.
#include "record/outside/followed.h"

#include <errno.h>

#include "base/log.h"
#include "process/clock.h"
#include "record/capabilities.h"
#include "record/processes.h"
#include "record/threads.h"
#include "record/waits/waits.h"
#include "wire/program.h"

#define PTRACE_ADVICE "pass --sampler ptrace"

enum {
	// A thread born during one pass may have missed its creator's events.
	MOST_PASSES = 4,
};

bool tk_followed_has_perf(struct tk_recording *recording)
{
	struct tk_outside *outside = recording->outside;
	if (outside->events || outside->perf_failure || outside->uses_ptrace)
		return outside->events;
	int64_t period_ns = (int64_t)recording->settings.perf_period_ns;
	outside->events = tk_perf_events_create(
		period_ns ? period_ns : recording->profile->interval_ns, outside->stack_bytes);
	outside->perf_failure = outside->events ? 0 : errno;
	return outside->events;
}

char *tk_followed_perf_advice(const struct tk_recording *recording)
{
	int failure = recording->outside->perf_failure;
	if (failure == ENOMEM)
		return tk_strdup(
			"too little memory may be locked for perf events; raise `ulimit -l` "
			"or kernel.perf_event_mlock_kb, or " PTRACE_ADVICE);
	if (failure == EMFILE)
		return tk_strdup(
			"tokay has too few descriptors for perf events; raise `ulimit -n`, "
			"or " PTRACE_ADVICE);
	enum tk_perf_access access = tk_perf_access_of_errno(failure);
	return tk_format(
		"%s; %s, or " PTRACE_ADVICE, tk_perf_access_reason(access),
		access == TK_PERF_PARANOID ? "run `sudo sysctl kernel.perf_event_paranoid=2`"
		: access == TK_PERF_FILTERED
			? "allow perf_event_open (with Docker or Podman, --cap-add PERFMON)"
			: "use a kernel with CONFIG_PERF_EVENTS");
}

void tk_followed_prepare(struct tk_recorded_process *process, const char *reason)
{
	process->followed = TK_NEW(struct tk_followed_process, 1);
	process->followed->reason = reason;
	process->followed->exit_ns = TK_NO_TIME;
}

static void set_method(struct tk_recording *recording, struct tk_recorded_process *process,
		       enum tk_method method)
{
	const char *sampler = method == TK_METHOD_PERF     ? "outside"
			      : method == TK_METHOD_PTRACE ? "ptrace"
							   : "";
	process->followed->method = method;
	// The census is rare while perf events tell of every change.
	if (method != TK_METHOD_PERF)
		recording->outside->census_due_ns =
			TK_MIN(recording->outside->census_due_ns, recording->now_ns + 10 * TK_MS);
	tk_process_row(recording, process)->sampler = tk_intern(recording->profile, sampler);
}

static enum tk_method best_method(struct tk_recording *recording,
				  const struct tk_recorded_process *process)
{
	struct tk_outside *outside = recording->outside;
	if (tk_followed_has_perf(recording))
		return TK_METHOD_PERF;
	if (outside->uses_ptrace && !outside->tracer)
		outside->tracer = tk_tracer_create(recording->profile->interval_ns);
	if (outside->tracer) {
		outside->traced_frames.profile = recording->profile;
		outside->traced_frames.symbolizer = recording->symbolizer;
		outside->traced_frames.binaries = tk_tracer_binaries(outside->tracer);
		tk_profile_warn(recording->profile,
				"the ptrace sampler stops running threads, which can cut a large "
				"read or write short");
		return TK_METHOD_PTRACE;
	}
	const char *reason = process->followed->reason;
	tk_profile_warn(recording->profile,
			"%s has waits and CPU totals, but no stacks of running code%s%s",
			tk_followed_name(recording, process), reason ? ": " : "",
			reason ? reason : "");
	TK_AUTO(free)
	char *advice = outside->uses_ptrace ? tk_strdup("tokay cannot start a thread")
					    : tk_followed_perf_advice(recording);
	tk_profile_warn(recording->profile, "processes without the agent are not sampled: %s",
			advice);
	return TK_METHOD_TOTALS;
}

struct tk_recorded_thread *tk_followed_thread(struct tk_recorded_process *process, pid_t tid)
{
	struct tk_map *places = &process->followed->thread_at;
	size_t count = process->threads.count, at = tk_map_get(places, (uint64_t)tid);
	if (at < count && process->threads.items[at]->tid == tid)
		return process->threads.items[at];
	if (places->entries.count > 2 * count + 64)
		tk_map_release(places);
	for (at = count; at--;) {
		if (process->threads.items[at]->tid == tid) {
			*tk_map_slot(places, (uint64_t)tid) = (uint32_t)at;
			return process->threads.items[at];
		}
	}
	return NULL;
}

struct tk_recorded_thread *tk_followed_add_thread(struct tk_recording *recording,
						  struct tk_recorded_process *process, pid_t tid,
						  bool adopted)
{
	struct tk_task task;
	if (!tk_task_read(process->pid, tid, &task) || task.ending)
		return NULL;
	struct tk_schedstat counts;
	tk_remote_schedstat(&(struct tk_remote_thread){tid, -1, -1}, &counts);
	tk_recording_read_clock(recording);
	int64_t age_ns =
		adopted ? 0 : (int64_t)(counts.running_ns + counts.ready_ns) / TK_US * TK_US;
	int64_t start_ns =
		TK_MAX(recording->now_ns - age_ns, tk_process_row(recording, process)->start_ns);

	// It counts as named if its name is not its main thread's.
	const struct tk_recorded_thread *main = tk_followed_thread(process, process->pid);
	const char *usual =
		main ? tk_string(recording->profile, tk_thread_row(recording, main)->name)
		     : task.name;
	struct tk_recorded_thread *thread = tk_thread_begin(
		recording, process, tid, usual, start_ns, adopted ? (int64_t)counts.running_ns : 0);
	tk_thread_rename(recording, thread, task.name, false);
	thread->outside.cpu_ns = tk_thread_note_cpu(recording, thread, counts.running_ns);
	return thread;
}

static void warn_privileged(struct tk_recording *recording,
			    const struct tk_recorded_process *process)
{
	tk_profile_warn(recording->profile,
			"%s has no stacks of running code: it gains privileges or is not "
			"dumpable, so only root may sample it",
			tk_followed_name(recording, process));
}

void tk_followed_open_events(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	if (process->followed->method != TK_METHOD_PERF ||
	    tk_perf_events_open(recording->outside->events, thread->tid) || errno == ESRCH)
		return;
	if (errno != EACCES && errno != EPERM) {
		tk_profile_warn(
			recording->profile,
			"some threads of %s have no stacks of running code: cannot open perf "
			"events: %s",
			tk_followed_name(recording, process), strerror(errno));
		return;
	}
	// A task that is being torn down answers in the same way.
	struct tk_task task;
	if (!tk_task_read(process->pid, thread->tid, &task) || task.ending)
		return;
	warn_privileged(recording, process);
	if (process->threads.count == 1)
		set_method(recording, process, TK_METHOD_TOTALS);
}

void tk_followed_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns)
{
	thread->process->followed->explained_ns += thread->final_cpu_ns;
	tk_thread_end(recording, thread, time_ns);
}

int64_t tk_followed_read_clock(struct tk_recorded_process *process)
{
	struct tk_followed_process *followed = process->followed;
	clockid_t clock;
	if (!clock_getcpuclockid(process->pid, &clock))
		followed->clock_ns = TK_MAX(followed->clock_ns, tk_read_clock_ns(clock));
	int64_t rest_ns = followed->clock_ns - followed->explained_ns;
	for (size_t i = 0; i < process->threads.count; i++)
		rest_ns -= process->threads.items[i]->final_cpu_ns;
	return rest_ns;
}

static void add_threads(struct tk_recording *recording, struct tk_recorded_process *process,
			bool adopted)
{
	tk_id_list *listed = &process->followed->listed;
	bool added = true;
	for (int pass = 0; added && pass < MOST_PASSES; pass++) {
		added = false;
		tk_list_threads(process->pid, listed);
		for (size_t i = 0; i < listed->count; i++) {
			if (tk_followed_thread(process, listed->items[i]))
				continue;
			struct tk_recorded_thread *thread = tk_followed_add_thread(
				recording, process, listed->items[i], adopted && !pass);
			if (thread)
				tk_followed_open_events(recording, thread);
			added |= thread != NULL;
		}
	}
	listed->count = 0;
}

void tk_followed_start(struct tk_recording *recording, struct tk_recorded_process *process,
		       bool adopted)
{
	struct tk_followed_process *followed = process->followed;
	if (followed->method == TK_METHOD_AWAITS_EXEC)
		set_method(recording, process, best_method(recording, process));
	if (!followed->code)
		followed->code = tk_address_space_create(
			tk_wait_stacks_binaries(tk_waits_stacks(recording)), process->pid);
	for (size_t i = 0; i < process->threads.count; i++) {
		struct tk_recorded_thread *thread = process->threads.items[i];
		struct tk_schedstat counts;
		tk_remote_schedstat(&(struct tk_remote_thread){thread->tid, -1, -1}, &counts);
		tk_thread_note_cpu(recording, thread, counts.running_ns);
		thread->outside.cpu_ns = thread->final_cpu_ns;
		if (!followed->early_source)
			tk_followed_open_events(recording, thread);
	}
	// If the events have seen the exec, every other thread inherits them.
	if (!followed->saw_exec)
		add_threads(recording, process, adopted);
	followed->explained_ns += tk_followed_read_clock(process);
	if (followed->method == TK_METHOD_PERF && process->threads.count)
		tk_address_space_read(followed->code, process->threads.items[0]->tid);
	const char *sampler =
		tk_string(recording->profile, tk_process_row(recording, process)->sampler);
	if (*sampler)
		tk_log(TK_LOG_VERBOSE,
		       "sampling started in process %d (%s) with the %s sampler%s%s", process->pid,
		       tk_followed_name(recording, process), sampler, followed->reason ? ": " : "",
		       followed->reason ? followed->reason : "");
}

void tk_followed_take_over(struct tk_recording *recording, struct tk_recorded_process *process)
{
	TK_AUTO(free) struct tk_message *message = TK_TAKE(process->followed->expected);
	tk_process_lose_agent(recording, process, message);
	if (message->obstacle == TK_OBSTACLE_PRIVILEGED && geteuid())
		warn_privileged(recording, process);
	tk_followed_start(recording, process, false);
	// It may have started children already.
	if (!process->followed->saw_exec)
		recording->outside->census_due_ns = 0;
	process->followed->saw_exec = false;
	process->followed->early_source = 0;
}

struct tk_recorded_process *tk_followed_add_child(struct tk_recording *recording,
						  const struct tk_recorded_process *parent,
						  pid_t pid, int64_t time_ns)
{
	struct tk_recorded_process *child = tk_process_begin(recording, pid, parent->pid, time_ns);
	tk_followed_prepare(child, parent->followed->reason);
	set_method(recording, child, parent->followed->method);
	child->followed->code = tk_address_space_fork(parent->followed->code);
	struct tk_process *row = tk_process_row(recording, child);
	row->name = tk_process_row(recording, parent)->name;
	row->command = tk_process_row(recording, parent)->command;
	return child;
}

// glibc calls a thread's function from clone and start_thread, and main from the program's _start
// and two functions of its own. No other way in is known without names, which come later.
void tk_followed_note_entry(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    tk_stack_id stack)
{
	const struct tk_profile *profile = recording->profile;
	if (thread->entry.i != TK_NONE)
		return;
	tk_stack_id outer[4] = {TK_NO_STACK, TK_NO_STACK, TK_NO_STACK, TK_NO_STACK};
	for (; stack.i != TK_NONE; stack = profile->stacks.parent[stack.i]) {
		memmove(outer + 1, outer, sizeof outer - sizeof *outer);
		outer[0] = stack;
	}
	uint32_t in[TK_COUNT(outer)];
	for (size_t i = 0; i < TK_COUNT(outer); i++)
		in[i] = outer[i].i == TK_NONE ? TK_NONE
					      : tk_stack_frame(profile, outer[i])->library.i;
	if (in[0] == TK_NONE || in[2] == TK_NONE)
		return;
	if (thread->tid != thread->process->pid && in[0] == in[1] && in[2] != in[1])
		thread->entry = outer[2];
	else if (thread->tid == thread->process->pid && in[0] != in[1] && in[1] == in[2] &&
		 in[3] == in[0])
		thread->entry = outer[3];
	else
		return;
	tk_thread_row(recording, thread)->entry = profile->stacks.frame[thread->entry.i];
}

void tk_followed_warn_32_bit(struct tk_recording *recording,
			     const struct tk_recorded_process *process)
{
	tk_profile_warn(recording->profile,
			"%s is a 32-bit program, so its samples have no callers or names",
			tk_followed_name(recording, process));
}
