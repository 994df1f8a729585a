// How processes come to be followed from outside, the round that follows them, and their ends.
#include "record/outside/outside.h"

#include <errno.h>
#include <fcntl.h>

#include "process/clock.h"
#include "record/inside/image.h"
#include "record/outside/census.h"
#include "record/outside/followed.h"
#include "record/outside/perf_drain.h"
#include "record/outside/trace_drain.h"
#include "record/processes.h"

// An exec that has not happened by then has failed.
#define EXEC_PATIENCE_NS (10 * TK_SECOND)
#define NOTABLE_NS (20 * TK_MS)

void tk_outside_create(struct tk_recording *recording, bool uses_ptrace, uint32_t stack_bytes)
{
	recording->outside = TK_NEW(struct tk_outside, 1);
	recording->outside->uses_ptrace = uses_ptrace;
	recording->outside->stack_bytes = stack_bytes ? stack_bytes / 8 * 8 : TK_USUAL_STACK_BYTES;
}

void tk_outside_destroy(struct tk_recording *recording)
{
	struct tk_outside *outside = TK_TAKE(recording->outside);
	if (!outside)
		return;
	int64_t missed_ns = outside->seen_cpu_ns - outside->sampled_cpu_ns;
	if (outside->events && !tk_perf_events_see_kernel(outside->events) &&
	    missed_ns > TK_MAX(outside->seen_cpu_ns / 10, NOTABLE_NS))
		tk_profile_warn(recording->profile,
				"from outside, time in the kernel shows as " TK_UNSAMPLED_NAME
				", as do very short threads; for the kernel's stacks, record as "
				"root or set kernel.perf_event_paranoid=1");
	if (outside->has_polled)
		tk_profile_warn(
			recording->profile,
			"without perf events or the agent, a child that lives for only some "
			"milliseconds can be missed altogether");
	tk_tracer_destroy(outside->tracer);
	tk_perf_events_destroy(outside->events);
	tk_kernel_frames_destroy(outside->kernel);
	tk_map_release(&outside->process_at);
	tk_frame_converter_reset(&outside->traced_frames);
	free(outside->neighbours.items);
	free(outside);
}

void tk_outside_forget_rows(struct tk_recording *recording)
{
	tk_kernel_frames_forget(recording->outside->kernel);
	tk_frame_converter_reset(&recording->outside->traced_frames);
}

struct tokay_error *tk_outside_check_perf(struct tk_recording *recording)
{
	if (tk_followed_has_perf(recording))
		return NULL;
	TK_AUTO(free) char *advice = tk_followed_perf_advice(recording);
	return tk_error("cannot use the outside sampler: %s", advice);
}

static bool has_id(const struct tk_recorded_process *process, pid_t pid)
{
	return process->pid == pid && process->followed;
}

struct tk_recorded_process *tk_outside_find(struct tk_recording *recording, pid_t pid)
{
	struct tk_map *places = &recording->outside->process_at;
	struct tk_recorded_process **processes = recording->processes.items;
	size_t count = recording->processes.count, at = tk_map_get(places, (uint64_t)pid);
	if (at < count && has_id(processes[at], pid) &&
	    processes[at]->followed->exit_ns == TK_NO_TIME)
		return processes[at];
	if (places->entries.count > 2 * count + 64)
		tk_map_release(places);
	for (at = count; at--;) {
		if (has_id(processes[at], pid)) {
			*tk_map_slot(places, (uint64_t)pid) = (uint32_t)at;
			return processes[at];
		}
	}
	return NULL;
}

static struct tokay_error *check_target(pid_t pid, struct tk_task *task)
{
	tk_id_list threads = {0};
	tk_list_threads(pid, &threads);
	TK_AUTO(free) pid_t *tids = threads.items;
	// Its main thread may have exited alone.
	size_t at = 0;
	while (at < threads.count && (!tk_task_read(pid, tids[at], task) || task->ending))
		at++;
	if (at == threads.count)
		return tk_error("it has exited");
	if (task->of_kernel)
		return tk_error("it is a thread of the kernel's");
	if (pid == getpid())
		return tk_error("it is tokay itself");
	TK_AUTO(free) char *path = tk_format("/proc/%d/maps", tids[at]);
	TK_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return tk_error("it is another user's, has privileges that you lack, or is not "
				"dumpable; run tokay as root (in a container, with --cap-add "
				"SYS_PTRACE)");
	return fd < 0 ? tk_error_os(errno, path, "cannot open") : NULL;
}

struct tokay_error *tk_outside_attach(struct tk_recording *recording, pid_t id)
{
	pid_t pid = tk_process_of(id);
	struct tk_task task = {0};
	TK_TRY(tk_error_within(pid ? check_target(pid, &task)
				   : tk_error("there is no such process"),
			       "cannot attach to %d", id));
	if (tk_outside_find(recording, pid))
		return NULL;
	tk_census_exclude_present(recording);
	// The first perf event on a machine takes a while, which is no part of the recording.
	tk_followed_has_perf(recording);
	tk_recording_read_clock(recording);

	struct tk_recorded_process *process =
		tk_process_begin(recording, pid, task.parent, recording->now_ns);
	process->attached = true;
	struct tk_message message;
	if (!tk_read_command(pid, &message))
		tk_message_set_command(&message, (char *[]){task.name, NULL});
	tk_process_set_command(recording, process, message.command);
	if (!recording->profile->command.i)
		recording->profile->command = tk_process_row(recording, process)->command;
	tk_followed_prepare(process, NULL);
	tk_followed_start(recording, process, true);
	return NULL;
}

static bool has_exited_with_agent(const struct tk_recorded_process *process)
{
	return process->image && process->image->shared->exit_ns;
}

void tk_outside_expect(struct tk_recording *recording, struct tk_recorded_process *process,
		       const struct tk_message *message, const char *reason)
{
	if (process->followed && process->followed->method != TK_METHOD_AWAITS_EXEC)
		return;
	if (!process->followed)
		tk_followed_prepare(process, NULL);
	struct tk_followed_process *followed = process->followed;
	followed->reason = reason;
	free(followed->expected);
	followed->expected = memcpy(TK_NEW(struct tk_message, 1), message, sizeof *message);
	// Nothing of the new program is missed if the events are there before it.
	bool awaits = !message->spawned && tk_has_agent(process->pid);
	if (awaits && !followed->early_source && process->threads.count <= 1 &&
	    tk_followed_has_perf(recording)) {
		followed->early_source =
			tk_perf_events_open(recording->outside->events, process->pid);
		awaits = tk_has_agent(process->pid);
	}
	if (!awaits && !has_exited_with_agent(process))
		tk_followed_take_over(recording, process);
}

// Threads that came and went between two looks.
static void add_unseen_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_profile *profile = recording->profile;
	int64_t unseen_ns = tk_followed_read_clock(process) / TK_US * TK_US;
	if (unseen_ns < recording->tick_ns)
		return;
	int64_t start_ns = tk_process_row(recording, process)->start_ns;
	struct tk_recorded_thread stand_in = {
		.row = tk_profile_add_thread(profile, process->row, 0, "(short-lived threads)")};
	tk_thread_row(recording, &stand_in)->start_ns = start_ns;
	tk_thread_row(recording, &stand_in)->end_ns = recording->now_ns;
	struct tk_sample sample = {
		.start_ns = start_ns,
		.duration_ns = recording->now_ns - start_ns,
		.stack = tk_stacks_intern(&profile->stacks, TK_NO_STACK,
					  tk_profile_synthetic_frame(profile, TK_UNSAMPLED_NAME)),
	};
	tk_recording_add_sample(recording, &stand_in, sample, unseen_ns);
}

int64_t tk_outside_leave(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_followed_process *followed = process->followed;
	if (!followed)
		return TK_NO_TIME;
	if (followed->method == TK_METHOD_TOTALS || followed->method == TK_METHOD_PTRACE)
		add_unseen_threads(recording, process);
	if (followed->method == TK_METHOD_AWAITS_EXEC && followed->early_source)
		tk_perf_events_close(recording->outside->events, followed->early_source);
	int64_t exit_ns = followed->exit_ns;
	tk_address_space_destroy(followed->code);
	tk_map_release(&followed->thread_at);
	free(followed->expected);
	free(followed->listed.items);
	free(TK_TAKE(process->followed));
	return exit_ns;
}

// For a process that has no events to tell of its exec.
static void look_for_awaited_exec(struct tk_recording *recording,
				  struct tk_recorded_process *process)
{
	int64_t since_ns = tk_recording_time(recording, process->followed->expected->time_ns);
	if (!has_exited_with_agent(process) && !tk_has_agent(process->pid))
		tk_followed_take_over(recording, process);
	else if (recording->now_ns - since_ns > EXEC_PATIENCE_NS)
		tk_outside_leave(recording, process);
}

static void refresh_command(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_message message;
	if (!tk_read_command(process->pid, &message))
		return;
	tk_process_set_command(recording, process, message.command);
	process->followed->stale_command = false;
}

// A program that gains privileges loses its perf events, which looks like an exit.
static void look_for_survivor(struct tk_recording *recording, struct tk_recorded_process *process)
{
	struct tk_recorded_thread *thread =
		tk_followed_add_thread(recording, process, process->pid, true);
	if (!thread)
		return;
	process->followed->exit_ns = TK_NO_TIME;
	refresh_command(recording, process);
	tk_address_space_clear(process->followed->code);
	tk_followed_start(recording, process, true);
}

void tk_outside_step(struct tk_recording *recording)
{
	struct tk_outside *outside = recording->outside;
	bool listed = tk_census_list(recording);
	if (outside->events)
		tk_perf_drain(recording);
	if (listed)
		tk_census_apply(recording);
	if (outside->tracer)
		tk_trace_drain(recording);

	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->followed && process->followed->method == TK_METHOD_AWAITS_EXEC)
			look_for_awaited_exec(recording, process);
		if (!process->followed || process->gone)
			continue;
		if (process->followed->exit_ns != TK_NO_TIME)
			look_for_survivor(recording, process);
		if (process->followed->stale_command)
			refresh_command(recording, process);
	}
}
