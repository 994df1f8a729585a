// The recorder's side of an agent's withdrawal. See `withdrawn` in wire/shared.h.
#include "record/sources/agent/withdrawal.h"

#include "process/clock.h"
#include "process/tasks.h"
#include "record/sources/offcpu/offcpu.h"

// A debugger takes far longer than this to read symbols, before it lets the program go on.
#define DEBUGGER_POLL_NS (10 * TK_MS)
// A debugger wakes the program and stops it, so while samples come, or while it sleeps on, it can
// only be a tracer such as strace.
#define TRACER_POLL_NS (200 * TK_MS)
#define SILENT_CPU_NS (20 * TK_MS)

enum {
	PROCESSES_A_POLL = 4,
};

static void close_timers(struct tk_image *image)
{
	tk_image_close_timers(image);
	if (!image->shared->timer_closed)
		image->shared->timer_closed = true;
}

uint32_t tk_agent_check_withdrawal(struct tk_image *image)
{
	if (image->has_withdrawn)
		return 0;
	uint32_t obstacle = image->shared->withdrawn;
	if (!obstacle && image->shared->perf_off) {
		if (image->perf_fd >= 0 && !image->why_ticks_alone)
			image->why_ticks_alone = "uses SIGTRAP or turns perf events off";
		close_timers(image);
	}
	return obstacle;
}

void tk_agent_confirm_withdrawal(struct tk_image *image)
{
	image->has_withdrawn = true;
	close_timers(image);
}

static bool sleeps_on(const struct tk_recording *recording,
		      const struct tk_recorded_process *process)
{
	const struct tk_recorded_thread *first =
		process->threads.count ? process->threads.items[0] : NULL;
	return first && first->tid == process->pid &&
	       tk_offcpu_last_ran_ns(recording, first) < process->image->tracer_polled_ns;
}

pid_t tk_agent_poll_tracer(const struct tk_recording *recording,
			   const struct tk_recorded_process *process)
{
	struct tk_image *image = process->image;
	int64_t pause_ns =
		DEBUGGER_POLL_NS * (int64_t)(recording->processes.count / PROCESSES_A_POLL);
	if (image->has_new_samples || sleeps_on(recording, process))
		pause_ns += TRACER_POLL_NS;
	if (recording->now_ns - image->tracer_polled_ns < pause_ns)
		return 0;
	image->tracer_polled_ns = recording->now_ns;
	pid_t tracer = tk_tracer_of(process->pid);
	return tracer && tk_process_of(tracer) != getpid() ? tracer : 0;
}

void tk_agent_yield_to_tracer(struct tk_image *image, pid_t tracer, bool has_other_sampler)
{
	// gdb stops at SIGTRAP, but passes the tick's signal on in silence.
	struct tk_task task;
	if (has_other_sampler || !tk_task_read(tracer, tracer, &task) ||
	    strncmp(task.name, "gdb", 3) != 0) {
		image->shared->withdrawn = TK_OBSTACLE_TRACED;
		return;
	}
	if (image->perf_fd >= 0)
		image->why_ticks_alone = "had a debugger attached";
	image->shared->perf_off = true;
}

bool tk_agent_has_vanished(const struct tk_recording *recording,
			   const struct tk_recorded_process *process)
{
	struct tk_image *image = process->image;
	int64_t clock_ns = process->cpu.clock_ns;
	if (image->has_new_samples || !image->silence_check_ns) {
		image->heard_cpu_ns = clock_ns;
		image->silence_check_ns = SILENT_CPU_NS;
	}
	if (clock_ns - image->heard_cpu_ns < image->silence_check_ns || process->shared->exit_ns)
		return false;
	image->silence_check_ns += TK_MIN(image->silence_check_ns, TK_SECOND);
	return tk_find_agent_memory(process->pid) == TK_NOT_FOUND;
}
