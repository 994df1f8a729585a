// Shows the CPU time that the kernel counted and no thread accounts for.
#include "record/model/reconcile.h"

#include "process/clock.h"
#include "record/model/samples.h"

#define UNATTRIBUTED_NAME "(unattributed)"
#define SHORT_THREADS_NAME "(short-lived threads)"

// Every thread and process spends a little time exiting, after the last reading of its clock. So a
// rest is shown from 10 ms and 1% of the total, or in a short run from 3 ms and 3%.
static bool is_notable(const struct tk_missed_time *missed, int64_t rest_ns, int64_t total_ns)
{
	int64_t all_ns = missed->shown_ns + rest_ns;
	return (rest_ns >= 10 * TK_MS && all_ns >= total_ns / 100) ||
	       (rest_ns >= 3 * TK_MS && all_ns >= total_ns * 3 / 100);
}

static void add_row(struct tk_recording *recording, struct tk_missed_time *missed, uint32_t process,
		    const char *name)
{
	missed->row = tk_profile_add_thread(recording->profile, process, 0, name) + 1;
	struct tk_thread *row = &recording->profile->threads.items[missed->row - 1];
	row->start_ns = missed->checked_ns;
	row->main = false;
	row->left_out = recording->thread_filter;
}

// It is not known when the time was used, so it is spread over all the time since the last check.
static void show(struct tk_recording *recording, struct tk_missed_time *missed, int64_t rest_ns,
		 int64_t time_ns)
{
	struct tk_profile *profile = recording->profile;
	time_ns = TK_MAX(time_ns, missed->checked_ns);
	struct tk_sample sample = {
		.start_ns = missed->checked_ns,
		.duration_ns = time_ns - missed->checked_ns,
		.stack = tk_unsampled_stack(profile, TK_NO_STACK),
	};
	tk_recording_add_sample(recording, missed->row - 1, sample, rest_ns);
	profile->threads.items[missed->row - 1].end_ns = time_ns;
	profile->quality.missed_ns += (uint64_t)rest_ns;
}

static void mark_checked(struct tk_missed_time *missed, int64_t rest_ns, int64_t time_ns)
{
	missed->shown_ns += TK_MAX(rest_ns, INT64_C(0));
	missed->checked_ns = time_ns;
}

int64_t tk_process_recorded_ns(const struct tk_recorded_process *process)
{
	int64_t recorded_ns = process->cpu.ended_ns + process->cpu.missed.shown_ns;
	for (size_t i = 0; i < process->threads.count; i++)
		recorded_ns += tk_cpu_time_total(&process->threads.items[i]->cpu);
	return recorded_ns;
}

void tk_reconcile_process(struct tk_recording *recording, struct tk_recorded_process *process,
			  int64_t time_ns)
{
	struct tk_missed_time *missed = &process->cpu.missed;
	int64_t total_ns = process->cpu.clock_ns - process->cpu.origin_ns;
	int64_t rest_ns = (total_ns - tk_process_recorded_ns(process)) / TK_US * TK_US;
	// With neither an agent nor perf records, threads are found only by listing /proc.
	bool is_polled = process->method > TK_METHOD_PERF;
	if (!recording->paused) {
		if (!is_notable(missed, rest_ns, total_ns))
			return;
		if (!missed->row)
			add_row(recording, missed, process->row,
				is_polled ? SHORT_THREADS_NAME : UNATTRIBUTED_NAME);
		show(recording, missed, rest_ns, time_ns);
	}
	mark_checked(missed, rest_ns, time_ns);
}

void tk_reconcile_ended_process(struct tk_recording *recording, struct tk_recorded_process *process)
{
	const struct tk_process *row = tk_process_row(recording, process);
	tk_reconcile_process(recording, process, row->end_ns);
	int64_t recorded_ns = tk_process_recorded_ns(process);
	recording->family.recorded_ns += recorded_ns;
	// Nothing reports the total of a process that was attached to, so it is taken as recorded.
	if (!process->attached)
		recording->family.ended_ns += recorded_ns;
	if (process->method == TK_METHOD_UNDECIDED)
		recording->family.unobserved_ns +=
			TK_MAX(row->end_ns - row->start_ns - recorded_ns, INT64_C(0));
}

uint32_t tk_unattributed_thread(struct tk_recording *recording)
{
	struct tk_profile *profile = recording->profile;
	struct tk_missed_time *missed = &recording->family.missed;
	if (!missed->row)
		add_row(recording, missed, tk_profile_add_process(profile, 0, UNATTRIBUTED_NAME),
			UNATTRIBUTED_NAME);
	struct tk_thread *thread = &profile->threads.items[missed->row - 1];
	// It stands for main threads, which --threads always keeps.
	thread->main = true;
	thread->left_out = false;
	thread->end_ns = TK_MAX(recording->now_ns, missed->checked_ns);
	profile->processes.items[thread->process].start_ns = thread->start_ns;
	profile->processes.items[thread->process].end_ns = thread->end_ns;
	return missed->row - 1;
}

void tk_reconcile_family(struct tk_recording *recording, struct tk_kernel_totals totals, bool drops)
{
	struct tk_family_time *family = &recording->family;
	struct tk_missed_time *missed = &family->missed;
	int64_t unreaped_ns = TK_MIN(totals.on_cpu_ns - family->ended_ns, family->unobserved_ns);
	int64_t all_missed_ns = TK_MAX(totals.reaped_ns - family->ended_ns, unreaped_ns);
	int64_t rest_ns = (all_missed_ns - missed->shown_ns) / TK_US * TK_US;
	if (!drops) {
		if (!is_notable(missed, rest_ns, family->ended_ns + all_missed_ns))
			return;
		tk_unattributed_thread(recording);
		show(recording, missed, rest_ns, recording->now_ns);
	}
	mark_checked(missed, rest_ns, recording->now_ns);
}

void tk_reconcile_forget_rows(struct tk_recording *recording)
{
	recording->family.missed.row = 0;
	recording->family.missed.checked_ns = recording->now_ns;
	for (size_t i = 0; i < recording->processes.count; i++) {
		recording->processes.items[i]->cpu.missed.row = 0;
		recording->processes.items[i]->cpu.missed.checked_ns = recording->now_ns;
	}
}
