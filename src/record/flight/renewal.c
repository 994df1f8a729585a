// Gives a recording fresh tables. This is the list of all that holds ids of them.
#include "record/flight/renewal.h"

#include "process/clock.h"
#include "profile/parts.h"
#include "record/inside/image.h"
#include "record/names/generated.h"
#include "record/outside/outside.h"
#include "record/process_counters.h"
#include "record/threads.h"
#include "record/waits/waits.h"
#include "record/waits/watched.h"

#define ASLEEP_NS (100 * TK_MS)

void tk_recording_flush(struct tk_recording *recording)
{
	// No sample will claim what a sleeping thread is still owed, and it belongs on this side.
	for (size_t i = 0; i < recording->processes.count; i++) {
		const struct tk_recorded_process *process = recording->processes.items[i];
		for (size_t k = 0; k < process->threads.count; k++) {
			struct tk_recorded_thread *thread = process->threads.items[k];
			if (recording->now_ns - thread->watched->changed_ns > ASLEEP_NS)
				tk_thread_settle(recording, thread, recording->now_ns, true);
		}
	}
	tk_waits_flush(recording, 0);
}

static void carry_thread(struct tk_recorded_thread *thread, struct tk_copier *carry)
{
	thread->row = carry->thread_rows.items[thread->row];
	thread->first_name = tk_copy_string(carry, thread->first_name);
	thread->entry = tk_copy_stack(carry, thread->entry);
	tk_waits_carry_thread(thread, carry);
}

static void carry_process(struct tk_recorded_process *process, struct tk_copier *carry)
{
	process->row = carry->process_rows.items[process->row];
	tk_process_counters_carry(process, carry);
	if (process->image)
		tk_image_carry(process->image, carry);
	for (size_t i = 0; i < process->threads.count; i++)
		carry_thread(process->threads.items[i], carry);
}

void tk_recording_renew(struct tk_recording *recording)
{
	// The profile keeps its address.
	TK_AUTO(profile) struct tk_profile *old = tk_profile_create();
	struct tk_profile empty = *old;
	*old = *recording->profile;
	*recording->profile = empty;

	TK_AUTO(copier) struct tk_copier carry = {.from = old, .to = recording->profile};
	tk_part_begin(&carry);
	tk_generated_carry(recording);
	tk_wait_stacks_forget(&recording->waits->stacks);
	tk_outside_forget_rows(recording);
	for (size_t i = 0; i < recording->processes.count; i++)
		carry_process(recording->processes.items[i], &carry);

	// These keep what the others have carried, so they come last.
	tk_label_sites_carry(old, &carry);
	tk_part_carry_names(&carry);
	tk_symbolizer_carry(recording->symbolizer, &carry);
}
