// The lives of recorded processes.
#include "record/processes.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/log.h"
#include "base/text.h"
#include "process/tasks.h"
#include "record/fate.h"
#include "record/inside/drain.h"
#include "record/inside/trap_handover.h"
#include "record/names/generated.h"
#include "record/outside/outside.h"
#include "record/process_counters.h"
#include "record/threads.h"
#include "record/waits/calls.h"
#include "record/waits/waits.h"
#include "wire/program.h"

static const char *obstacle_reason(uint32_t obstacle)
{
	static const char *const reasons[TK_OBSTACLE_COUNT] = {
		[TK_OBSTACLE_UNREADABLE] = "its file cannot be read",
		[TK_OBSTACLE_STATIC] = "it is statically linked",
		[TK_OBSTACLE_OTHER_CPU] = "it is for another kind of processor, or 32-bit",
		[TK_OBSTACLE_LARGE_PAGES] = "the kernel's pages are larger than 4 KB",
		[TK_OBSTACLE_OTHER_LIBC] = "it does not use glibc 2.35 or later",
		[TK_OBSTACLE_PRIVILEGED] = "it gains privileges when it starts",
		[TK_OBSTACLE_GO] = "it is a Go program, whose runtime keeps signals to itself",
		[TK_OBSTACLE_SANITIZER] = "it is built with a sanitizer",
		[TK_OBSTACLE_AGENT_HIDDEN] = "its user or root folder cannot read tokay's agent",
		[TK_OBSTACLE_NO_RESOURCES] = "a resource limit leaves no room for tokay's agent",
	};
	return obstacle < TK_OBSTACLE_COUNT && reasons[obstacle] ? reasons[obstacle]
								 : "its file could not be found";
}

struct tk_recorded_process *tk_process_begin(struct tk_recording *recording, pid_t pid,
					     pid_t parent_pid, int64_t time_ns)
{
	struct tk_recorded_process *process = TK_NEW(struct tk_recorded_process, 1);
	*process = (struct tk_recorded_process){
		.row = tk_profile_add_process(recording->profile, pid, ""),
		.pid = pid,
		.own_pid = pid,
		.pid_fd = (int)syscall(SYS_pidfd_open, pid, 0),
	};
	TK_PUSH(recording->processes, process);
	struct tk_process *row = tk_process_row(recording, process);
	row->parent_pid = parent_pid;
	row->start_ns = time_ns;
	return process;
}

// Ends all its threads but, with `keeps_main`, the one that exec leaves, which it returns.
static struct tk_recorded_thread *end_image(struct tk_recording *recording,
					    struct tk_recorded_process *process, int64_t time_ns,
					    bool keeps_main)
{
	if (process->image) {
		tk_drain_image_finally(recording, process->image);
		tk_annotations_end_thread(recording, process->image, NULL, time_ns);
	}
	tk_generated_end(recording, process);
	tk_image_destroy(TK_TAKE(process->image));
	struct tk_recorded_thread *kept =
		keeps_main ? tk_thread_find(process, process->own_pid) : NULL;
	for (size_t at = process->threads.count; at--;)
		if (process->threads.items[at] != kept)
			tk_thread_end(recording, process->threads.items[at], time_ns);
	if (kept) {
		tk_thread_settle(recording, kept, time_ns, true);
		tk_calls_end_image(kept, time_ns);
		kept->entry = TK_NO_STACK;
	}
	return kept;
}

static struct tk_recorded_process *find_image(const struct tk_recording *recording, pid_t pid,
					      uint64_t image_id)
{
	for (size_t i = recording->processes.count; image_id && i--;) {
		struct tk_recorded_process *process = recording->processes.items[i];
		if (process->pid == pid && process->image_id == image_id)
			return process;
	}
	return NULL;
}

void tk_process_set_command(struct tk_recording *recording, struct tk_recorded_process *process,
			    const char *command)
{
	struct tk_profile *profile = recording->profile;
	const char *start = command + (*command == '\'');
	TK_AUTO(free)
	char *program = tk_strndup(start, strcspn(start, start == command ? " " : "'"));
	struct tk_process *row = tk_process_row(recording, process);
	row->name = tk_intern(profile, tk_base_name(program));
	row->command = tk_intern(profile, command);
}

static void receive_hello(struct tk_recording *recording, struct tk_delivery *delivery)
{
	const struct tk_message *hello = &delivery->message;
	int64_t time_ns = tk_recording_time(recording, hello->time_ns);
	struct tk_recorded_process *process =
		find_image(recording, delivery->sender, hello->previous_image);
	process = process ? process : tk_outside_find(recording, delivery->sender);
	if (!process)
		process = tk_process_begin(recording, delivery->sender, hello->parent_pid, time_ns);
	tk_outside_leave(recording, process);
	struct tk_recorded_thread *heir =
		end_image(recording, process, time_ns, !hello->from_other_thread);
	process->own_pid = hello->pid;
	if (heir)
		heir->own_tid = hello->pid;

	const char *sampler = delivery->fds[TK_FD_PERF] >= 0 ? "inside" : "tick";
	tk_process_set_command(recording, process, hello->command);
	tk_process_row(recording, process)->sampler = tk_intern(recording->profile, sampler);
	process->image_id = hello->image;
	process->image = tk_image_create(process, hello, delivery->fds);
	if (!process->image) {
		tk_profile_warn(recording->profile,
				"process %d was not sampled: tokay could not map its memory",
				process->pid);
		return;
	}
	process->image->heir = heir;
	process->image->main_has_past = hello->from_other_thread;
	tk_log(TK_LOG_VERBOSE, "sampling started in process %d (%s) with the %s sampler",
	       process->pid, hello->command, sampler);
}

void tk_process_lose_agent(struct tk_recording *recording, struct tk_recorded_process *process,
			   const struct tk_message *message)
{
	int64_t time_ns = tk_recording_time(recording, message->time_ns);
	// A thread that calls exec takes the main thread's id, but keeps its own clock.
	bool has_main = end_image(recording, process, time_ns, !message->from_other_thread);
	uint64_t past_ns = message->from_other_thread ? message->cpu_ns : 0;
	process->image_id = 0;
	// From here on, ids come from the recorder's namespace alone.
	process->own_pid = process->pid;
	struct tk_recorded_thread *main =
		has_main ? process->threads.items[0]
			 : tk_thread_begin(recording, process, process->pid, "", time_ns,
					   (int64_t)TK_MIN(past_ns, (uint64_t)TK_MAX_TIME_NS));
	main->own_tid = process->pid;
	char name[TK_COMM_BYTES];
	snprintf(name, sizeof name, "%.*s", TK_COMM_BYTES - 1, tk_base_name(message->path));
	tk_thread_rename(recording, main, name, true);
	tk_process_set_command(recording, process, message->command);
}

static void receive_unsampled(struct tk_recording *recording, const struct tk_delivery *delivery)
{
	const struct tk_message *message = &delivery->message;
	const char *reason = message->obstacle ? obstacle_reason(message->obstacle) : NULL;
	// A spawned child's pid means nothing here if the sender has a pid namespace of its own.
	pid_t pid = !message->spawned ? delivery->sender
		    : message->parent_pid == delivery->sender
			    ? message->pid
			    : tk_find_child(delivery->sender, message->pid);
	if (!pid) {
		tk_profile_warn(recording->profile,
				"%s has no samples: it ended before it was found", message->path);
		return;
	}
	// The exec may yet fail, so an image that is there goes on being read.
	struct tk_recorded_process *process = find_image(recording, pid, message->previous_image);
	process = process ? process : tk_outside_find(recording, pid);
	if (!process) {
		process = tk_process_begin(
			recording, pid, message->spawned ? delivery->sender : message->parent_pid,
			tk_recording_time(recording, message->time_ns));
		tk_process_set_command(recording, process, message->command);
	}
	tk_outside_expect(recording, process, message, reason);
}

static void receive_perf(struct tk_recording *recording, struct tk_delivery *delivery)
{
	struct tk_recorded_process *process =
		find_image(recording, delivery->sender, delivery->message.image);
	if (process && process->image)
		tk_image_add_perf(process->image, &delivery->fds[TK_FD_PERF]);
}

void tk_processes_receive(struct tk_recording *recording, struct tk_delivery *delivery)
{
	if (delivery->message.kind == TK_MESSAGE_HELLO)
		receive_hello(recording, delivery);
	else if (delivery->message.kind == TK_MESSAGE_UNSAMPLED)
		receive_unsampled(recording, delivery);
	else if (delivery->message.kind == TK_MESSAGE_PERF)
		receive_perf(recording, delivery);
}

void tk_processes_find_exits(struct tk_recording *recording)
{
	size_t count = recording->processes.count;
	TK_AUTO(free) struct pollfd *fds = TK_NEW(struct pollfd, count);
	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){recording->processes.items[i]->pid_fd, POLLIN};
	poll(fds, count, 0);
	for (size_t i = 0; i < count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		process->gone = process->pid_fd < 0 ? kill(process->pid, 0) && errno == ESRCH
						    : fds[i].revents != 0;
	}
}

static void end_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	uint64_t exit_ns = process->image ? process->image->shared->exit_ns : 0;
	int64_t time_ns = tk_outside_leave(recording, process);
	if (time_ns == TK_NO_TIME)
		time_ns = exit_ns ? tk_recording_time(recording, exit_ns) : recording->now_ns;
	if (process->gone)
		tk_mark_fatal_signal(recording, process, time_ns);
	tk_process_counters_end(recording, process, time_ns);
	end_image(recording, process, time_ns, false);
	struct tk_process *row = tk_process_row(recording, process);
	row->end_ns = TK_MAX(time_ns, row->start_ns);
	tk_waits_end_process(process);
	tk_auto_close(&process->pid_fd);
	free(process->threads.items);
	free(process);
}

// A shortfall is not urgent, and visiting every thread in every round would be most of what a
// process with thousands of them costs.
static void settle_some_threads(struct tk_recording *recording, struct tk_recorded_process *process)
{
	size_t stride = TK_MIN(process->threads.count / 64 + 1, (size_t)16);
	for (size_t k = process->rounds++ % stride; k < process->threads.count; k += stride)
		tk_thread_settle(recording, process->threads.items[k], recording->now_ns, false);
}

static void read_rings(struct tk_recording *recording, struct tk_recorded_process *process)
{
	tk_generated_follow(recording, process);
	if (!process->image)
		return;
	uint64_t samples = recording->samples;
	tk_drain_image(recording, process->image);
	tk_trap_hand_over_if_wanted(recording, process, recording->samples > samples);
}

void tk_processes_read_rings(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++)
		read_rings(recording, recording->processes.items[i]);
}

void tk_processes_drain(struct tk_recording *recording)
{
	size_t kept = 0;
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		read_rings(recording, process);
		if (process->gone) {
			end_process(recording, process);
			continue;
		}
		recording->processes.items[kept++] = process;
		tk_process_counters_poll(recording, process);
		settle_some_threads(recording, process);
	}
	recording->processes.count = kept;
}

void tk_processes_poll_names(struct tk_recording *recording, bool of_all)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count && !process->gone; k++)
			if (of_all || tk_waits_has_run(process->threads.items[k]))
				tk_thread_poll_name(recording, process->threads.items[k]);
	}
}

void tk_processes_release(struct tk_recording *recording)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		struct tk_recorded_process *process = recording->processes.items[i];
		// Only now: a forked child reads this in its parent's memory, which it may outlive.
		if (process->image)
			process->image->shared->stopped = true;
		end_process(recording, process);
	}
	TK_CLEAR(recording->processes);
	tk_generated_release(recording);
}
