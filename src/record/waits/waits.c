// Begins and ends the watch on each thread, and hands its account's samples to the profile.
#include "record/waits/waits.h"

#include "process/clock.h"
#include "record/waits/look.h"

// A running sample further off says nothing of where the thread was kept from the CPU.
#define NEIGHBOURING_NS (100 * TK_MS)

void tk_waits_create(struct tk_recording *recording, int64_t jank_ns)
{
	recording->waits = TK_NEW(struct tk_waits, 1);
	recording->waits->jank_ns = jank_ns;
}

void tk_waits_destroy(struct tk_recording *recording)
{
	if (recording->waits)
		tk_wait_stacks_release(&recording->waits->stacks);
	free(TK_TAKE(recording->waits));
}

struct tk_wait_stacks *tk_waits_stacks(struct tk_recording *recording)
{
	return &recording->waits->stacks;
}

void tk_waits_begin_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_recorded_process *process = thread->process;
	if (!process->watched) {
		process->watched = TK_NEW(struct tk_watched_process, 1);
		if (clock_getcpuclockid(process->pid, &process->watched->clock))
			process->watched->clock = 0;
	}
	// Its time so far was taken for that of threads that have ended.
	process->watched->others_ns = INT64_MIN;
	process->watched->threads_changed = true;
	recording->waits->eager = true;
	recording->waits->due_ns = TK_MIN(recording->waits->due_ns, recording->now_ns);

	int64_t start_ns = tk_thread_row(recording, thread)->start_ns;
	thread->watched = TK_NEW(struct tk_watched_thread, 1);
	*thread->watched = (struct tk_watched_thread){
		.remote = {thread->tid, -1, -1},
		.sites = {.jank_ns = recording->waits->jank_ns, .sure_since_ns = start_ns},
		.last_call = {.stack = TK_NO_STACK},
		.ready_origin_ns = -1,
		.looked_ns = -1,
		.changed_ns = start_ns,
		.untimed_wait_ns = start_ns,
		.gone = !thread->tid,
	};
	tk_account_open(&thread->watched->account, start_ns);
}

void tk_waits_note_sleeps(struct tk_recorded_thread *thread, uint64_t sleeps)
{
	thread->watched->account.sleeps = sleeps;
	thread->watched->knows_sleeps = true;
}

// Ready time is charged to the running sample that ends it, or else the one before.
static void find_running_samples(const struct tk_samples *samples, struct tk_account *account)
{
	size_t row = 0;
	tk_stack_id stack = account->looks.items[0].ran;
	int64_t stack_ns = account->looks.items[0].time_ns;
	for (size_t i = 1; i < account->looks.count; i++) {
		struct tk_look *look = &account->looks.items[i];
		for (; row < samples->count && (stack.i == TK_NONE || stack_ns < look[-1].time_ns);
		     row++) {
			if (tk_sample_duration_ns(samples, row))
				continue;
			if (samples->start_ns[row] > look->time_ns + NEIGHBOURING_NS)
				break;
			stack = samples->stack[row];
			stack_ns = samples->start_ns[row];
		}
		if (look->ran.i == TK_NONE && stack_ns > look[-1].time_ns - NEIGHBOURING_NS)
			look->ran = stack;
	}
}

static void prepare(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_profile *profile = recording->profile;
	struct tk_account *account = &thread->watched->account;
	tk_look_extend(thread);
	find_running_samples(&tk_thread_row(recording, thread)->samples, account);
	account->unsampled =
		tk_stacks_intern(&profile->stacks, thread->entry,
				 tk_profile_synthetic_frame(profile, TK_UNSAMPLED_NAME));
}

static void hand_over(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      int64_t time_ns)
{
	tk_look_extend_site(thread);
	tk_call_sites_flush(&thread->watched->sites, recording->profile,
			    tk_thread_row(recording, thread), time_ns);
	struct tk_account *account = &thread->watched->account;
	for (size_t i = 0; i < account->samples.count; i++)
		tk_recording_add_sample(recording, thread, account->samples.items[i].sample,
					account->samples.items[i].weight_ns);
	account->samples.count = 0;
	if (account->blind_ns)
		tk_profile_warn(recording->profile,
				"tokay was held up at times; waits that began or ended meanwhile "
				"are under " TK_UNSAMPLED_NAME);
	account->blind_ns = 0;
}

void tk_waits_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread)
{
	struct tk_watched_thread *watched = thread->watched;
	const struct tk_thread *row = tk_thread_row(recording, thread);
	if (!watched->knows_sleeps && !tk_look_count_sleeps(thread) &&
	    (watched->looked_ns < 0 || row->end_ns - watched->changed_ns > NEIGHBOURING_NS))
		watched->account.sleeps = UINT64_MAX;
	prepare(recording, thread);
	watched->account.least_ready_ns = thread->outside.ready_ns / TK_US * TK_US;
	tk_account_close(&watched->account, row->end_ns,
			 row->end_ns - row->start_ns - thread->ledger.charged_ns,
			 recording->waits->stall);
	hand_over(recording, thread, row->end_ns);

	tk_call_sites_release(&watched->sites);
	tk_look_close_files(recording->waits, watched);
	tk_account_release(&watched->account);
	thread->process->watched->threads_changed = true;
	free(TK_TAKE(thread->watched));
}

void tk_waits_end_process(struct tk_recorded_process *process)
{
	if (!process->watched)
		return;
	tk_address_space_destroy(process->watched->space);
	free(process->watched->busy.items);
	free(TK_TAKE(process->watched));
}

static bool was_seen_running(const struct tk_account *account)
{
	for (size_t i = 1; i < account->looks.count; i++)
		if (account->looks.items[i].wait.i == TK_NONE)
			return true;
	return false;
}

void tk_waits_flush(struct tk_recording *recording, int64_t held_ns)
{
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			struct tk_recorded_thread *thread = process->threads.items[k];
			struct tk_watched_thread *watched = thread->watched;
			// Otherwise each stretch of its time has a wait to explain it.
			if (watched->ran_since_flush &&
			    (watched->account.calls.count || was_seen_running(&watched->account)))
				tk_look_count_sleeps(thread);
			watched->ran_since_flush = false;
			watched->recent_cpu_ns /= 2;
			prepare(recording, thread);
			tk_account_settle(&watched->account, recording->now_ns - held_ns);
			hand_over(recording, thread, recording->now_ns - held_ns);
		}
	}
}

bool tk_waits_has_run(const struct tk_recorded_thread *thread)
{
	return thread->watched->ran_since_flush;
}

bool tk_waits_has_gone(const struct tk_recorded_thread *thread, int64_t *last_seen_ns)
{
	*last_seen_ns = tk_account_last_look(&thread->watched->account)->time_ns;
	return thread->tid && thread->watched->gone;
}

static void carry_stack(tk_stack_id *stack, struct tk_copier *carry)
{
	*stack = tk_copy_stack(carry, *stack);
}

void tk_waits_carry_thread(struct tk_recorded_thread *thread, struct tk_copier *carry)
{
	struct tk_watched_thread *watched = thread->watched;
	struct tk_account *account = &watched->account;
	for (size_t i = 0; i < account->looks.count; i++) {
		carry_stack(&account->looks.items[i].wait, carry);
		carry_stack(&account->looks.items[i].ran, carry);
	}
	for (size_t i = 0; i < account->calls.count; i++)
		carry_stack(&account->calls.items[i].stack, carry);
	for (size_t i = 0; i < watched->sites.all.count; i++)
		carry_stack(&watched->sites.all.items[i].run.stack, carry);
	carry_stack(&account->brief.wait, carry);
	carry_stack(&watched->last_call.stack, carry);
}
