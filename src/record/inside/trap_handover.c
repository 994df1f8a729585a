// Gives SIGTRAP up to the program, or to a debugger, which would stop at every sample.
#include "record/inside/trap_handover.h"

#include "process/clock.h"
#include "process/proc_files.h"
#include "record/inside/image.h"
#include "record/threads.h"
#include "record/waits/waits.h"
#include "wire/perf_timer.h"

// A debugger takes far longer than this to read symbols, before it lets the program go on.
#define DEBUGGER_POLL_NS (10 * TK_MS)
// A debugger wakes the program and stops it, so while samples come, or while it sleeps on, it can
// only be a tracer such as strace.
#define TRACER_POLL_NS (200 * TK_MS)

enum {
	PROCESSES_A_POLL = 4,
};

static bool sleeps_on(const struct tk_recording *recording,
		      const struct tk_recorded_process *process)
{
	const struct tk_recorded_thread *first =
		process->threads.count ? process->threads.items[0] : NULL;
	return first && first->tid == process->pid && first->watched &&
	       tk_waits_last_ran_ns(recording, first) < process->image->debugger_poll_ns;
}

static bool has_debugger(const struct tk_recording *recording, struct tk_recorded_process *process,
			 bool runs)
{
	int64_t pause_ns =
		DEBUGGER_POLL_NS * (int64_t)(recording->processes.count / PROCESSES_A_POLL);
	if (recording->now_ns - process->image->debugger_poll_ns <
	    pause_ns + (runs || sleeps_on(recording, process) ? TRACER_POLL_NS : 0))
		return false;
	process->image->debugger_poll_ns = recording->now_ns;
	char status[512];
	tk_read_task_file(process->pid, process->pid, "status", status, sizeof status);
	return tk_status_shows_debugger(status);
}

void tk_trap_hand_over_if_wanted(struct tk_recording *recording,
				 struct tk_recorded_process *process, bool runs)
{
	struct tk_image *image = process->image;
	if (image->perf_fd < 0)
		return;
	bool by_program = image->shared->perf_off;
	if (!by_program && !has_debugger(recording, process, runs))
		return;
	image->shared->perf_off = true;
	close(image->perf_fd);
	image->perf_fd = -1;
	if (image->shared->confined != TK_CONFINED_WHOLLY)
		tk_profile_warn(
			recording->profile,
			"%s %s, so from then on it was sampled at the kernel's tick",
			tk_string(recording->profile, tk_process_row(recording, process)->name),
			by_program ? "ignores or waits for SIGTRAP" : "had a debugger attached");
}
