// Finds the process behind a message, and begins and ends its images.
#include "record/sources/agent/messages.h"

#include "base/log.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/names/generated.h"
#include "record/sources/agent/allocations.h"
#include "record/sources/agent/annotations.h"
#include "record/sources/agent/drain.h"
#include "record/sources/proc/discovery.h"
#include "record/system/recording_clock.h"

// A sender in a pid namespace of its own gives its parent's id in that namespace.
static pid_t parent_of_sender(const struct tk_recording *recording,
			      const struct tk_delivery *delivery)
{
	struct tk_task task;
	if (delivery->message.pid == delivery->sender)
		return delivery->message.parent_pid;
	if (tk_task_read(delivery->sender, delivery->sender, &task))
		return task.parent;
	for (size_t i = recording->processes.count; i--;) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		if (process->own_pid == delivery->message.parent_pid &&
		    process->own_pid != process->pid)
			return process->pid;
	}
	return 0;
}

// Whether the message is from a later process that has been given the same id.
static bool has_been_replaced(const struct tk_recorded_process *process,
			      const struct tk_message *message)
{
	return process->shared && process->shared->exit_ns &&
	       message->previous_image != process->image_id &&
	       message->time_ns > process->shared->exit_ns;
}

struct tk_recorded_process *tk_agent_find_process(struct tk_recording *recording,
						  const struct tk_delivery *delivery)
{
	const struct tk_message *message = &delivery->message;
	bool is_hello = message->kind == TK_MESSAGE_HELLO;
	pid_t pid = delivery->sender;
	struct tk_recorded_process *process = tk_process_find(recording, pid);
	if (process && !has_been_replaced(process, message))
		return process;

	int64_t time_ns = tk_recording_time(recording, message->time_ns);
	pid_t parent_pid = parent_of_sender(recording, delivery);
	if (is_hello && !tk_process_find(recording, parent_pid) &&
	    tk_predates_recording(recording, pid))
		return tk_discover_running_process(recording, pid);
	process = tk_process_begin(recording, pid, parent_pid, time_ns);
	tk_process_set_command(recording, process, message->command);
	// An agent reports its main thread itself, with the time at which that began.
	if (!is_hello)
		tk_thread_begin(recording, process,
				(struct tk_thread_start){pid, .name = "", .time_ns = time_ns});
	return process;
}

const char *tk_agent_begin_image(struct tk_recording *recording,
				 struct tk_recorded_process *process, struct tk_delivery *delivery)
{
	const struct tk_message *hello = &delivery->message;
	int64_t time_ns = tk_recording_time(recording, hello->time_ns);
	// If the last image has been ended already, the caller of exec is the main thread by now.
	bool replaces_main = hello->from_other_thread && process->image;
	struct tk_recorded_thread *main =
		tk_process_end_program(recording, process, time_ns, !replaces_main);
	process->exit_ns = TK_NO_TIME;
	tk_process_set_command(recording, process, hello->command);
	const char *sampler = delivery->fds[TK_FD_PERF] >= 0 ? "inside" : "tick";
	process->image = tk_image_create(process, hello, delivery->fds);
	if (!process->image)
		return delivery->lost_fds ? "tokay had no descriptor left for its agent's memory; "
					    "raise `ulimit -n`"
					  : "tokay could not map its agent's memory";

	process->image_id = hello->image;
	process->shared = process->image->shared;
	process->own_pid = hello->pid;
	if (main)
		main->own_tid = hello->pid;
	process->rounds = 0;
	process->image_start_ns = time_ns;
	process->image->main_has_past = hello->from_other_thread;
	// If its perf event was dropped on the way, the ticks must serve alone.
	if (process->image->perf_fd < 0)
		process->shared->perf_off = true;
	if (process->image->perf_fd < 0 && hello->fd_mask >> TK_FD_PERF & 1)
		tk_profile_warn(recording->profile,
				"some processes are sampled at the kernel's tick: tokay had no "
				"descriptor left for their perf events; raise `ulimit -n`");
	tk_process_set_method(recording, process, TK_METHOD_AGENT, NULL);
	tk_process_name_sampler(recording, process, sampler);
	tk_log(TK_LOG_VERBOSE, "sampling started in process %d (%s) with the %s sampler",
	       process->pid, hello->command, sampler);
	return NULL;
}

void tk_agent_end_image(struct tk_recording *recording, struct tk_recorded_process *process,
			int64_t time_ns)
{
	if (process->image) {
		tk_drain_image_finally(recording, process->image);
		tk_annotations_end_thread(recording, process->image, NULL, time_ns);
	}
	tk_allocations_warn(recording, process);
	tk_generated_end(recording, process);
	tk_image_destroy(TK_TAKE(process->image));
	process->shared = NULL;
	process->image_id = 0;
	tk_map_release(&process->ended_tids);
}

void tk_agent_receive_descriptor(struct tk_recording *recording, struct tk_delivery *delivery)
{
	const struct tk_recorded_process *process = NULL;
	for (size_t i = recording->processes.count; !process && i--;)
		if (recording->processes.items[i]->image_id == delivery->message.image)
			process = recording->processes.items[i];
	if (!process || !process->image)
		return;
	if (delivery->message.kind == TK_MESSAGE_PERF)
		tk_image_add_perf(process->image, &delivery->fds[TK_FD_PERF]);
	else if (delivery->message.kind == TK_MESSAGE_MODULE)
		tk_image_add_module_file(process->image, delivery->message.request,
					 &delivery->fds[TK_FD_PROGRAM]);
}
