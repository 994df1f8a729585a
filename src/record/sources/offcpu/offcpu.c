// Starts and stops polling each thread, and writes its off-CPU samples to the profile.
#include "record/sources/offcpu/offcpu.h"

#include "process/clock.h"
#include "process/proc_files.h"
#include "record/model/samples.h"
#include "record/model/tasks.h"
#include "record/sources/offcpu/read_thread.h"
#include "record/sources/waits/blocked_call.h"
#include "record/sources/waits/futexes.h"
#include "record/sources/waits/state.h"
#include "record/system/recording_clock.h"

// A running sample further off says nothing of where the thread was kept from the CPU.
#define NEIGHBOURING_NS (100 * TK_MS)

void tk_offcpu_create(struct tk_recording *recording, int64_t jank_ns)
{
	recording->offcpu = TK_NEW(struct tk_offcpu, 1);
	recording->offcpu->jank_ns = jank_ns;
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

	int64_t start_ns = tk_thread_row(recording, thread)->start_ns;
	thread->polled = TK_NEW(struct tk_polled_thread, 1);
	*thread->polled = (struct tk_polled_thread){
		.remote = {thread->tid, -1, -1},
		.sites = {.jank_ns = recording->offcpu->jank_ns, .sure_since_ns = start_ns},
		.last_call = {.stack = TK_NO_STACK},
		.waits = {.thread = thread->row},
		.last_wait_stack = TK_NO_STACK,
		.ready_origin_ns = -1,
		.read_ns = -1,
		.changed_ns = start_ns,
		.untimed_wait_ns = start_ns,
		.gone = !thread->tid,
	};
	tk_polled_forget_cached_stacks(thread->polled);
	tk_offcpu_time_open(&thread->polled->offcpu, start_ns);
	// The command sleeps once before its exec, while the recorder gets ready for it.
	thread->polled->offcpu.sleeps_explained =
		process->is_command && thread->tid == process->pid;
}

void tk_offcpu_note_sleeps(struct tk_recorded_thread *thread, uint64_t sleeps)
{
	thread->polled->offcpu.sleeps = sleeps;
	thread->polled->knows_sleeps = true;
}

// Ready time is charged to the running sample that ends it, or else the one before.
static void find_running_samples(const struct tk_samples *samples, struct tk_offcpu_time *offcpu)
{
	size_t row = 0;
	tk_stack_id stack = offcpu->readings.items[0].ran;
	int64_t stack_ns = offcpu->readings.items[0].time_ns;
	for (size_t i = 1; i < offcpu->readings.count; i++) {
		struct tk_reading *reading = &offcpu->readings.items[i];
		for (;
		     row < samples->count && (stack.i == TK_NONE || stack_ns < reading[-1].time_ns);
		     row++) {
			if (tk_sample_duration_ns(samples, row))
				continue;
			if (samples->start_ns[row] > reading->time_ns + NEIGHBOURING_NS)
				break;
			stack = samples->stack[row];
			stack_ns = samples->start_ns[row];
		}
		if (reading->ran.i == TK_NONE && stack_ns > reading[-1].time_ns - NEIGHBOURING_NS)
			reading->ran = stack;
	}
}

static void prepare(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_offcpu_time *offcpu = &thread->polled->offcpu;
	thread->polled->waits.has_agent |= thread->slot && !recording->settings.leaves_waits;
	for (size_t i = 0; i < offcpu->calls.count; i++) {
		struct tk_timed_calls *call = &offcpu->calls.items[i];
		if (call->target.rule > TK_BY_NO_THREAD && !call->woken_ns)
			call->woken_ns =
				tk_wait_pairs_last_wake_ns(&recording->waits->pairs, call->target,
							   call->start_ns, call->end_ns);
	}
	tk_polled_extend_wait(thread);
	find_running_samples(&tk_thread_row(recording, thread)->samples, offcpu);
	offcpu->unsampled = tk_unsampled_stack(recording->profile, thread->entry);
}

static void write_samples(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  int64_t time_ns)
{
	tk_polled_extend_site(thread);
	tk_call_sites_flush(&thread->polled->sites, recording->profile,
			    tk_thread_row(recording, thread), time_ns);
	struct tk_offcpu_time *offcpu = &thread->polled->offcpu;
	for (size_t i = 0; i < offcpu->samples.count; i++)
		tk_recording_add_sample(recording, thread->row, offcpu->samples.items[i].sample,
					offcpu->samples.items[i].weight_ns);
	offcpu->samples.count = 0;
	if (offcpu->blind_ns)
		tk_profile_warn(recording->profile,
				"tokay was held up at times; waits that began or ended meanwhile "
				"are under " TK_UNSAMPLED_NAME);
	offcpu->blind_ns = 0;
}

// A thread with an agent would have logged the end of a timed wait, and its own exit.
static enum tk_last_wait judge_last_wait(const struct tk_recorded_thread *thread)
{
	const struct tk_polled_thread *polled = thread->polled;
	if (polled->knows_sleeps)
		return TK_NOT_LAST;
	bool is_cut_off = polled->waits.has_agent && thread->tid != thread->process->pid &&
			  thread->process->gone;
	return is_cut_off ? TK_LAST_UNFINISHED : TK_LAST_UNSURE;
}

// A mutex can change hands while a waiter sleeps.
static void flush_waits(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_polled_thread *polled = thread->polled;
	struct tk_wait_target *target = &tk_offcpu_time_last(&polled->offcpu)->seen.target;
	uint32_t holder = target->rule == TK_BY_FUTEX && target->awaited != TK_NONE && polled->mutex
				  ? tk_futex_holder(thread, polled->mutex)
				  : TK_NONE;
	if (holder != TK_NONE)
		target->awaited = holder;
	else if (target->rule == TK_BY_FUTEX)
		tk_follow_runtime_lock_holder(thread, &target->awaited);
	tk_polled_waits_flush(&polled->waits, &polled->offcpu, &recording->waits->pairs,
			      recording->profile);
}

void tk_offcpu_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_polled_thread *polled = thread->polled;
	const struct tk_thread *row = tk_thread_row(recording, thread);
	if (!polled->knows_sleeps && !tk_polled_count_sleeps(thread) &&
	    (polled->read_ns < 0 || row->end_ns - polled->changed_ns > NEIGHBOURING_NS))
		polled->offcpu.sleeps = UINT64_MAX;
	prepare(recording, thread);
	polled->offcpu.least_ready_ns = thread->cpu.switches.ready_ns / TK_US * TK_US;
	tk_offcpu_time_close(&polled->offcpu, row->end_ns,
			     row->end_ns - row->start_ns - thread->cpu.charged_ns,
			     recording->offcpu->stall);
	write_samples(recording, thread, row->end_ns);
	tk_polled_waits_close(&polled->waits, &polled->offcpu, &recording->waits->pairs,
			      judge_last_wait(thread));

	tk_call_sites_release(&polled->sites);
	tk_polled_close_files(recording->offcpu, polled);
	tk_offcpu_time_release(&polled->offcpu);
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
			// Otherwise each stretch of its time has a wait to explain it.
			if (polled->ran_since_flush &&
			    (polled->offcpu.calls.count || was_seen_running(&polled->offcpu)))
				tk_polled_count_sleeps(thread);
			polled->ran_since_flush = false;
			polled->recent_cpu_ns /= 2;
			prepare(recording, thread);
			tk_offcpu_time_settle(&polled->offcpu, recording->now_ns - held_ns);
			write_samples(recording, thread, recording->now_ns - held_ns);
			flush_waits(recording, thread);
		}
	}
	tk_wait_pairs_flush(&recording->waits->pairs, recording->profile,
			    held_ns ? recording->now_ns - held_ns
				    : tk_recording_elapsed_ns(recording));
}

bool tk_offcpu_has_run(const struct tk_recorded_thread *thread)
{
	return thread->polled->ran_since_flush;
}

bool tk_offcpu_has_gone(const struct tk_recorded_thread *thread, int64_t *last_seen_ns)
{
	*last_seen_ns = tk_offcpu_time_last(&thread->polled->offcpu)->time_ns;
	return thread->tid && thread->polled->gone;
}

int64_t tk_offcpu_known_until_ns(const struct tk_recorded_thread *thread)
{
	return thread->polled->waiting ? TK_MAX_TIME_NS
				       : tk_offcpu_time_last(&thread->polled->offcpu)->time_ns;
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

static void remap_stack(tk_stack_id *stack, struct tk_copier *copier)
{
	*stack = tk_copy_stack(copier, *stack);
}

void tk_offcpu_remap_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    struct tk_copier *copier)
{
	struct tk_polled_thread *polled = thread->polled;
	struct tk_offcpu_time *offcpu = &polled->offcpu;
	struct tk_wait_pairs *pairs = &recording->waits->pairs;
	for (size_t i = 0; i < offcpu->readings.count; i++) {
		remap_stack(&offcpu->readings.items[i].wait, copier);
		remap_stack(&offcpu->readings.items[i].ran, copier);
		tk_wait_pairs_remap_target(pairs, &offcpu->readings.items[i].seen.target, copier);
	}
	tk_wait_pairs_remap_target(pairs, &offcpu->brief.seen.target, copier);
	tk_wait_pairs_remap_target(pairs, &polled->waits.open.wait.target, copier);
	polled->waits.thread = thread->row;
	polled->waits.is_in_segment = false;
	remap_stack(&polled->last_wait_stack, copier);
	for (size_t i = 0; i < TK_CACHED_STACKS; i++)
		remap_stack(&polled->cached_stacks[i], copier);
	for (size_t i = 0; i < offcpu->calls.count; i++)
		remap_stack(&offcpu->calls.items[i].stack, copier);
	for (size_t i = 0; i < polled->sites.all.count; i++)
		remap_stack(&polled->sites.all.items[i].run.stack, copier);
	remap_stack(&offcpu->brief.wait, copier);
	remap_stack(&polled->last_call.stack, copier);
	// A flight recorder may drop the earlier parts, so each has its own counts.
	tk_map_release(&polled->sites.futex_waits);
}
