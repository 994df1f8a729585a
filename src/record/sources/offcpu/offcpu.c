// Starts and stops polling each thread, and reads what changes seldom before each flush.
#include "record/sources/offcpu/offcpu.h"

#include "process/clock.h"
#include "process/proc_files.h"
#include "record/model/events.h"
#include "record/model/tasks.h"
#include "record/sources/offcpu/read_thread.h"
#include "record/sources/waits/blocked_call.h"
#include "record/sources/waits/futexes.h"
#include "record/system/recording_clock.h"

void tk_offcpu_create(struct tk_recording *recording)
{
	recording->offcpu = TK_NEW(struct tk_offcpu, 1);
}

void tk_offcpu_destroy(struct tk_recording *recording)
{
	free(TK_TAKE(recording->offcpu));
}

void tk_offcpu_begin_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	if (!process->polled) {
		process->polled = TK_NEW(struct tk_polled_process, 1);
		if (clock_getcpuclockid(process->pid, &process->polled->clock))
			process->polled->clock = 0;
	}
	// The process's clock has counted it so far as a thread that is not polled.
	process->polled->others_ns = INT64_MIN;
	process->polled->threads_changed = true;
	recording->offcpu->eager = true;
	recording->offcpu->due_ns = TK_MIN(recording->offcpu->due_ns, recording->now_ns);

	thread->polled = TK_NEW(struct tk_polled_thread, 1);
	*thread->polled = (struct tk_polled_thread){
		.remote = {thread->tid, -1, -1},
		.read_ns = -1,
		.changed_ns = thread->start_ns,
		.untimed_wait_ns = thread->start_ns,
		.gone = !thread->tid,
	};
}

// False if the thread has gone.
static bool count_sleeps(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	uint64_t count;
	return tk_read_task_sleeps(thread->process->pid, thread->tid, &count) &&
	       TK_REPORT(recording, TK_EVENT_SLEEP_COUNT, thread, .sleeps.count = count);
}

// A mutex can change hands while a waiter sleeps. And when the wait was first seen, its holder may
// have been a thread that the recorder had yet to hear of.
static void follow_lock_holder(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_wait_target target = tk_last_reading(thread)->seen.target;
	if (target.rule != TK_BY_FUTEX)
		return;
	bool is_new = recording->now_ns - thread->polled->changed_ns < 2 * TK_SECOND;
	uint64_t mutex = target.awaited != TK_NONE || is_new ? thread->polled->mutex : 0;
	uint32_t holder = mutex ? tk_futex_holder(thread, mutex) : TK_NONE;
	if (holder == TK_NONE) {
		holder = target.awaited;
		tk_follow_runtime_lock_holder(thread, &holder);
	}
	TK_REPORT(recording, TK_EVENT_LOCK_HOLDER, thread, .holder = holder);
}

void tk_offcpu_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  int64_t end_ns)
{
	struct tk_polled_thread *polled = thread->polled;
	if (!thread->offcpu->knows_sleeps && !count_sleeps(recording, thread) &&
	    (polled->read_ns < 0 || end_ns - polled->changed_ns > TK_NEIGHBOURING_NS))
		TK_REPORT(recording, TK_EVENT_SLEEP_COUNT, thread, .sleeps.count = UINT64_MAX);
	tk_polled_extend_wait(recording, thread);
	tk_polled_close_files(recording->offcpu, polled);
	thread->process->polled->threads_changed = true;
	free(TK_TAKE(thread->polled));
}

void tk_offcpu_end_process(struct tk_recorded_process *process)
{
	if (!process->polled)
		return;
	tk_address_space_destroy(process->polled->space);
	free(process->polled->busy.items);
	free(TK_TAKE(process->polled));
}

static bool was_seen_running(const struct tk_offcpu_time *offcpu)
{
	for (size_t i = 1; i < offcpu->readings.count; i++)
		if (offcpu->readings.items[i].wait.i == TK_NONE)
			return true;
	return false;
}

void tk_offcpu_flush(struct tk_recording *recording, int64_t held_ns)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			struct tk_recorded_thread *thread = process->threads.items[k];
			struct tk_polled_thread *polled = thread->polled;
			const struct tk_offcpu_time *time = &thread->offcpu->time;
			// Otherwise each stretch of its time has a wait to explain it.
			if (polled->ran_since_flush &&
			    (time->calls.count || was_seen_running(time)))
				count_sleeps(recording, thread);
			polled->ran_since_flush = false;
			polled->recent_cpu_ns /= 2;
			tk_polled_extend_wait(recording, thread);
			follow_lock_holder(recording, thread);
		}
	}
	int64_t until_ns = recording->now_ns - held_ns;
	tk_model_flush(recording, until_ns,
		       held_ns ? until_ns : tk_recording_elapsed_ns(recording));
}

bool tk_offcpu_has_run(const struct tk_recorded_thread *thread)
{
	return thread->polled->ran_since_flush;
}

bool tk_offcpu_has_gone(const struct tk_recorded_thread *thread, int64_t *last_seen_ns)
{
	*last_seen_ns = tk_last_reading(thread)->time_ns;
	return thread->tid && thread->polled->gone;
}

int64_t tk_offcpu_known_until_ns(const struct tk_recorded_thread *thread)
{
	return thread->polled->waiting ? TK_MAX_TIME_NS : tk_last_reading(thread)->time_ns;
}

void tk_offcpu_read_process_clock(struct tk_recorded_process *process)
{
	if (process->polled && process->polled->clock)
		process->cpu.clock_ns =
			TK_MAX(process->cpu.clock_ns, tk_read_clock_ns(process->polled->clock));
}

void tk_offcpu_read_remains(struct tk_recording *recording, struct tk_recorded_process *process)
{
	int64_t before_ns = process->cpu.clock_ns;
	tk_offcpu_read_process_clock(process);
	struct tk_recorded_thread *main = tk_thread_find(process, process->pid);
	if (main && process->cpu.clock_ns > before_ns)
		tk_read_thread(recording, main);
}

bool tk_offcpu_stayed_awake(const struct tk_recording *recording, struct tk_recorded_thread *thread)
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
