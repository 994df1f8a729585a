// Moves processes from one sampler to another.
#include "record/samplers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "base/text.h"
#include "record/model/events.h"
#include "record/model/samples.h"
#include "record/model/tasks.h"
#include "record/sources/agent/drain.h"
#include "record/sources/agent/messages.h"
#include "record/sources/agent/withdrawal.h"
#include "record/sources/perf/sampler.h"
#include "record/sources/perf/task_records.h"
#include "record/sources/proc/discovery.h"
#include "record/sources/ptrace/sampler.h"
#include "record/system/recording_clock.h"

// An exec that has not happened by then has failed.
#define EXEC_PATIENCE_NS (10 * TK_SECOND)
// A new program is given this much CPU time, or this much time, to announce an agent. Giving up too
// early costs little, since an agent that comes late still takes over.
#define AGENT_PATIENCE_CPU_NS (5 * TK_MS)
#define AGENT_PATIENCE_NS (100 * TK_MS)
// The same where the agent is sure to say something, or would withdraw if it saw our tracer.
#define LONG_PATIENCE_CPU_NS (100 * TK_MS)
#define LONG_PATIENCE_NS TK_SECOND

enum {
	// A thread born during one pass may have missed its creator's perf events.
	MOST_PASSES = 4,
};

// An agent has said that its process is about to run a program that cannot take one.
struct tk_pending_exec {
	struct tk_message message;
};

static bool has_perf(struct tk_recording *recording)
{
	return !recording->ptrace && tk_perf_sampler_access(recording) == TK_PERF_ALLOWED;
}

static const char *cause_of_silence(const struct tk_recording *recording)
{
	return recording->has_unread_messages
		       ? "tokay had no descriptor left to hear from its agent; raise `ulimit -n`"
		       : TK_SILENT_AGENT;
}

static char *perf_advice(struct tk_recording *recording)
{
	enum tk_perf_access access = tk_perf_sampler_access(recording);
	return tk_format("%s; %s, or pass --sampler ptrace", tk_perf_access_reason(access),
			 tk_perf_access_remedy(access));
}

struct tokay_error *tk_samplers_check_perf(struct tk_recording *recording)
{
	if (has_perf(recording))
		return NULL;
	TK_AUTO(free) char *advice = perf_advice(recording);
	return tk_error("cannot use the outside sampler: %s", advice);
}

void tk_samplers_warn(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (process->method != TK_METHOD_TOTALS || process->told_of_method)
		return;
	process->told_of_method = true;
	tk_warn_of_process(recording, process,
			   "has waits and CPU totals, but no stacks of running code%s%s",
			   process->reason ? ": " : "", process->reason ? process->reason : "");
	TK_AUTO(free)
	char *advice = recording->ptrace ? tk_strdup(tk_ptrace_sampler_failure(recording))
					 : perf_advice(recording);
	tk_profile_warn(recording->profile, "processes without the agent are not sampled: %s",
			advice);
}

static void warn_privileged(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_warn_of_process(recording, process,
			   "has no stacks of running code: it gains privileges or is not "
			   "dumpable, so only root may sample it");
}

static void open_perf_events(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	int failure = tk_perf_sample_thread(recording, thread);
	// A task that is being torn down is refused in the same way as one with privileges.
	struct tk_task task;
	if (!failure || failure == ESRCH ||
	    (tk_task_read(process->pid, thread->tid, &task) ? task.ending : errno != EMFILE))
		return;
	if (failure != EACCES && failure != EPERM) {
		tk_warn_of_process(recording, process,
				   "has threads with no stacks of running code: cannot open perf "
				   "events: %s",
				   strerror(failure));
		return;
	}
	warn_privileged(recording, process);
	if (process->threads.count == 1 && process->method == TK_METHOD_PERF) {
		tk_process_set_method(recording, process, TK_METHOD_TOTALS, process->reason);
		process->told_of_method = true;
	}
}

// Returns whether any thread lacked them.
static bool open_all_perf_events(struct tk_recording *recording,
				 struct tk_recorded_process *process)
{
	bool any = false;
	for (size_t i = 0; i < process->threads.count && process->method == TK_METHOD_PERF; i++) {
		struct tk_recorded_thread *thread = process->threads.items[i];
		if (thread->perf.source || thread->perf.refused)
			continue;
		open_perf_events(recording, thread);
		any = true;
	}
	return any;
}

static void choose_outside_method(struct tk_recording *recording,
				  struct tk_recorded_process *process, const char *reason)
{
	enum tk_method method = has_perf(recording)                  ? TK_METHOD_PERF
				: tk_ptrace_sampler_start(recording) ? TK_METHOD_PTRACE
								     : TK_METHOD_TOTALS;
	tk_process_set_method(recording, process, method, reason);
	if (method != TK_METHOD_TOTALS)
		tk_log(TK_LOG_VERBOSE,
		       "sampling started in process %d (%s) with the %s sampler%s%s", process->pid,
		       tk_process_name(recording, process),
		       method == TK_METHOD_PERF ? "outside" : "ptrace", reason ? ": " : "",
		       reason ? reason : "");
}

// From now on, the process and all the threads that it has are sampled from outside.
static void sample_from_outside(struct tk_recording *recording, struct tk_recorded_process *process,
				const char *reason)
{
	choose_outside_method(recording, process, reason);
	tk_discover_threads(recording, process);
	if (process->method == TK_METHOD_PERF)
		tk_perf_look_for_runtimes(recording, process);
	for (int pass = 1; open_all_perf_events(recording, process) && pass < MOST_PASSES; pass++)
		tk_discover_threads(recording, process);
	if (process->method == TK_METHOD_PERF)
		tk_perf_read_mappings(recording, process);
}

static void forget_pending_exec(struct tk_recorded_process *process)
{
	free(TK_TAKE(process->pending_exec));
	process->task_records.exec_ns = 0;
}

static void exec_without_agent(struct tk_recording *recording, struct tk_recorded_process *process,
			       struct tk_event exec)
{
	forget_pending_exec(process);
	exec.kind = TK_EVENT_EXEC;
	exec.pid = process->pid;
	struct tk_recorded_thread *main = tk_model_apply(recording, &exec);
	tk_thread_settle(recording, main, exec.time_ns, true);
	process->has_unsampled_threads = true;
}

// The exec that an agent announced has happened. With `has_events`, perf events have reported it,
// and so will report whatever follows.
static void complete_exec(struct tk_recording *recording, struct tk_recorded_process *process,
			  const struct tk_message *announced, bool has_events)
{
	struct tk_message message = *announced;
	char name[TK_COMM_BYTES];
	snprintf(name, sizeof name, "%.*s", TK_COMM_BYTES - 1, tk_base_name(message.path));
	exec_without_agent(recording, process,
			   (struct tk_event){
				   .time_ns = tk_recording_time(recording, message.time_ns),
				   .exec = {name, message.from_other_thread, message.cpu_ns},
			   });
	tk_process_set_command(recording, process, message.command);
	const char *reason = message.obstacle ? tk_obstacle_reason(message.obstacle) : NULL;
	if (message.obstacle == TK_OBSTACLE_PRIVILEGED && geteuid())
		warn_privileged(recording, process);
	if (has_events)
		choose_outside_method(recording, process, reason);
	else
		sample_from_outside(recording, process, reason);
	tk_samplers_warn(recording, process);
}

static void complete_unannounced_exec(struct tk_recording *recording,
				      struct tk_recorded_process *process, int64_t time_ns)
{
	struct tk_task task = {0};
	tk_task_read(process->pid, process->pid, &task);
	struct tk_event exec = {.time_ns = time_ns, .exec.name = task.name};
	exec.exec.from_other_thread = tk_main_thread_has_ended(process, time_ns);
	exec.exec.clock_ns = tk_read_thread_clock(process->pid);
	exec_without_agent(recording, process, exec);
}

void tk_samplers_note_exec(struct tk_recording *recording, struct tk_recorded_process *process,
			   int64_t time_ns)
{
	if (process->pending_exec) {
		complete_exec(recording, process, &process->pending_exec->message, true);
		return;
	}
	complete_unannounced_exec(recording, process, time_ns);
	choose_outside_method(recording, process, cause_of_silence(recording));
}

static bool has_exited_with_agent(const struct tk_recorded_process *process)
{
	return process->shared && process->shared->exit_ns;
}

static bool still_has_agent(const struct tk_recorded_process *process)
{
	return has_exited_with_agent(process) || tk_find_agent_memory(process->pid) == TK_FOUND;
}

static void expect_exec(struct tk_recording *recording, struct tk_recorded_process *process,
			const struct tk_message *message)
{
	if (process->method == TK_METHOD_PERF ||
	    (process->method > TK_METHOD_AGENT && !process->image)) {
		tk_process_set_method(recording, process, process->method,
				      tk_obstacle_reason(message->obstacle));
		process->stale_command = true;
		return;
	}
	// The exec may yet fail, so an agent that is there goes on being read.
	bool awaits = still_has_agent(process);
	// Nothing of the new program is missed if the events are there before it.
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	if (awaits && main && !main->perf.source && process->threads.count == 1 &&
	    has_perf(recording)) {
		tk_perf_sample_thread(recording, main);
		main->perf.refused = false;
		awaits = still_has_agent(process);
	}
	if (!awaits) {
		complete_exec(recording, process, message, false);
		return;
	}
	free(process->pending_exec);
	process->pending_exec = TK_NEW(struct tk_pending_exec, 1);
	process->pending_exec->message = *message;
}

static void check_pending_exec(struct tk_recording *recording, struct tk_recorded_process *process)
{
	const struct tk_message *message = &process->pending_exec->message;
	if (!still_has_agent(process)) {
		complete_exec(recording, process, message, false);
	} else if (recording->now_ns - tk_recording_time(recording, message->time_ns) >
		   EXEC_PATIENCE_NS) {
		forget_pending_exec(process);
		tk_perf_stop_sampling(recording, process);
	}
}

static void check_withdrawal(struct tk_recording *recording, struct tk_recorded_process *process)
{
	uint32_t obstacle = tk_agent_check_withdrawal(process->image);
	if (!obstacle)
		return;
	// The agent holds the program up until its timers are closed. So the perf events come
	// first, before the program can do what would keep tokay from opening them.
	tk_drain_image(recording, process->image);
	sample_from_outside(recording, process, tk_obstacle_reason(obstacle));
	tk_agent_confirm_withdrawal(process->image);
	if (process->method != TK_METHOD_TOTALS &&
	    (obstacle == TK_OBSTACLE_SECCOMP || obstacle == TK_OBSTACLE_TRACED))
		tk_warn_of_process(recording, process,
				   "was sampled from outside for part of its life: %s",
				   process->reason);
	tk_samplers_warn(recording, process);
}

// A tracer in another pid namespace has other ids, and is found by polling.
static void expect_tracer(struct tk_recording *recording, const struct tk_delivery *delivery)
{
	struct tk_recorded_process *tracee =
		tk_process_find(recording, tk_process_of((pid_t)delivery->message.request));
	if (delivery->message.pid != delivery->sender || !tracee ||
	    tracee->method != TK_METHOD_AGENT)
		return;
	tk_agent_yield_to_tracer(tracee->image, delivery->sender, has_perf(recording));
	check_withdrawal(recording, tracee);
}

static void receive_hello(struct tk_recording *recording, struct tk_delivery *delivery)
{
	struct tk_recorded_process *process = tk_agent_find_process(recording, delivery);
	forget_pending_exec(process);
	tk_perf_stop_sampling(recording, process);
	process->told_of_method = false;
	const char *failure = tk_agent_begin_image(recording, process, delivery);
	if (!failure) {
		check_withdrawal(recording, process);
		return;
	}
	sample_from_outside(recording, process, failure);
	tk_samplers_warn(recording, process);
}

// Its sender's CPU time has been counted already, and must not be again.
static bool comes_too_late(const struct tk_recording *recording, const struct tk_delivery *delivery)
{
	uint32_t ended_ms = tk_map_get(&recording->ended_unheard, (uint64_t)delivery->sender);
	return ended_ms != TK_NONE &&
	       tk_recording_time(recording, delivery->message.time_ns) / TK_MS <= ended_ms;
}

void tk_samplers_receive(struct tk_recording *recording, struct tk_delivery *delivery)
{
	if (comes_too_late(recording, delivery))
		return;
	switch (delivery->message.kind) {
	case TK_MESSAGE_HELLO:
		receive_hello(recording, delivery);
		break;
	case TK_MESSAGE_UNSAMPLED:
		expect_exec(recording, tk_agent_find_process(recording, delivery),
			    &delivery->message);
		break;
	case TK_MESSAGE_ATTACH:
		expect_tracer(recording, delivery);
		break;
	case TK_MESSAGE_PING:
		// The sender may be a child of vfork, which speaks for its parent's agent.
		for (size_t i = 0; i < recording->processes.count; i++)
			if (recording->processes.items[i]->image)
				check_withdrawal(recording, recording->processes.items[i]);
		break;
	default:
		tk_agent_receive_descriptor(recording, delivery);
	}
}

void tk_samplers_follow_command(struct tk_recording *recording, const struct tk_message *program,
				bool expects_agent)
{
	struct tk_event fork = {
		.kind = TK_EVENT_FORK,
		.time_ns = tk_recording_time(recording, program->time_ns),
		.pid = program->pid,
		.tid = program->pid,
		.fork.parent_pid = getpid(),
	};
	struct tk_recorded_process *process = tk_model_apply(recording, &fork)->process;
	process->is_command = true;
	tk_process_set_command(recording, process, program->command);
	if (!expects_agent)
		complete_exec(recording, process, program, false);
	// The events that sample a process report its descendants too. Without either kind, orphans
	// can be told from the machine's other processes only if they become the recorder's.
	if (process->method != TK_METHOD_PERF &&
	    !(expects_agent && tk_task_records_open(recording, program->pid)))
		prctl(PR_SET_CHILD_SUBREAPER, 1);
}

struct tokay_error *tk_samplers_attach(struct tk_recording *recording, pid_t id)
{
	pid_t pid = tk_process_of(id);
	TK_TRY(tk_error_within(pid ? tk_check_attachable(pid)
				   : tk_error("there is no such process"),
			       "cannot attach to %d", id));
	if (tk_process_find(recording, pid))
		return NULL;
	// The first perf event on a machine takes a while, which is no part of the recording.
	has_perf(recording);
	tk_recording_read_clock(recording);
	struct tk_recorded_process *process = tk_discover_running_process(recording, pid);
	process->attached = true;
	if (!recording->profile->command.i)
		recording->profile->command = tk_process_row(recording, process)->command;
	tk_discover_threads(recording, process);
	sample_from_outside(recording, process, NULL);
	tk_samplers_warn(recording, process);
	return NULL;
}

static int64_t unsampled_ns(const struct tk_recorded_thread *thread)
{
	return thread->cpu.latest_ns - thread->cpu.charged_ns;
}

static bool is_agent_overdue(const struct tk_recording *recording,
			     const struct tk_recorded_process *process, int64_t since_ns)
{
	// An orphan has been there for a while by the time it is found.
	bool is_orphan = !tk_process_row(recording, process)->parent_pid;
	bool patient =
		(recording->ptrace && !is_orphan) || (process->is_command && !process->image);
	int64_t cpu_ns = 0;
	for (size_t i = 0; i < process->threads.count; i++)
		cpu_ns += TK_MAX(unsampled_ns(process->threads.items[i]), INT64_C(0));
	return cpu_ns >= (patient ? LONG_PATIENCE_CPU_NS : AGENT_PATIENCE_CPU_NS) ||
	       recording->now_ns - since_ns >= (patient ? LONG_PATIENCE_NS : AGENT_PATIENCE_NS);
}

static void decide(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!process->inherits_method) {
		if (is_agent_overdue(recording, process, tk_process_start_ns(recording, process)))
			sample_from_outside(recording, process, cause_of_silence(recording));
		return;
	}
	// It has most likely inherited its parent's perf events, whose records will show that.
	choose_outside_method(recording, process, process->reason);
	process->has_unsampled_threads = process->told_of_method = true;
	if (process->method == TK_METHOD_PERF)
		tk_perf_read_mappings(recording, process);
}

static void review_agent(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (process->method == TK_METHOD_AGENT) {
		pid_t tracer = tk_agent_poll_tracer(recording, process);
		if (tracer)
			tk_agent_yield_to_tracer(process->image, tracer, has_perf(recording));
		check_withdrawal(recording, process);
	}
	// The scan of /proc would find them too, but is rare in a process of so many threads.
	if (process->method == TK_METHOD_AGENT &&
	    process->image->threads_missed != process->shared->threads_missed) {
		process->image->threads_missed = process->shared->threads_missed;
		tk_discover_threads(recording, process);
	}
	if (process->method == TK_METHOD_PERF || process->pending_exec)
		return;
	int64_t *exec_ns = &process->task_records.exec_ns;
	if (!*exec_ns && !recording->task_records && tk_agent_has_vanished(recording, process))
		*exec_ns = recording->now_ns;
	if (*exec_ns && is_agent_overdue(recording, process, *exec_ns)) {
		complete_unannounced_exec(recording, process, *exec_ns);
		sample_from_outside(recording, process, cause_of_silence(recording));
	}
}

// A thread that was only found in /proc may yet get a slot from the agent, or turn out to have
// inherited perf events. It is given its own once it has run for a while with no sample.
static void review_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	bool has_agent = process->method == TK_METHOD_AGENT;
	process->has_unsampled_threads = false;
	if (!has_agent && process->method != TK_METHOD_PERF)
		return;
	for (size_t i = 0; i < process->threads.count; i++) {
		struct tk_recorded_thread *thread = process->threads.items[i];
		if (has_agent && thread->slot)
			continue;
		// The scan of /proc must see to the end of one that the agent does not know.
		bool lacks_events = !thread->perf.source && !thread->perf.refused;
		process->has_unsampled_threads |= has_agent || lacks_events;
		if (!lacks_events || recording->paused ||
		    unsampled_ns(thread) < AGENT_PATIENCE_CPU_NS)
			continue;
		thread->perf.refused = !has_perf(recording);
		if (thread->perf.refused) {
			tk_warn_of_process(recording, process,
					   "has threads that tokay's agent does not sample, with "
					   "waits and CPU totals but no stacks of running code");
			continue;
		}
		open_perf_events(recording, thread);
		tk_perf_read_mappings(recording, process);
	}
}

// A program that gains privileges loses its perf events, which looks like an exit.
static void look_for_survivor(struct tk_recording *recording, struct tk_recorded_process *process)
{
	if (!tk_discover_thread(recording, process, process->pid, true))
		return;
	process->exit_ns = TK_NO_TIME;
	tk_discover_command(recording, process);
	tk_perf_forget_mappings(recording, process);
	sample_from_outside(recording, process, process->reason);
}

void tk_samplers_review(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->pending_exec)
			check_pending_exec(recording, process);
		if (process->gone)
			continue;
		if (process->image)
			review_agent(recording, process);
		else if (process->method == TK_METHOD_UNDECIDED && !process->pending_exec)
			decide(recording, process);
		if (process->method == TK_METHOD_PERF && process->exit_ns != TK_NO_TIME)
			look_for_survivor(recording, process);
		if (process->has_unsampled_threads)
			review_threads(recording, process);
		if (process->stale_command)
			tk_discover_command(recording, process);
	}
}
