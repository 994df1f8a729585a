// Gives addresses their names after their stacks were built.
#include "profile/naming.h"

#include <inttypes.h>

#include "profile/label_sites.h"

tk_func_id tk_profile_unnamed_func(struct tk_profile *profile, tk_library_id library,
				   uint64_t start)
{
	TK_AUTO(free) char *name = NULL;
	if (library.i == TK_NONE)
		name = tk_format("0x%" PRIx64, start);
	else
		name = tk_format("%s+0x%" PRIx64,
				 tk_string(profile, tk_library(profile, library)->name), start);
	struct tk_func func = {
		.name = tk_intern(profile, name),
		.library = library,
		.flags = TK_FUNC_UNNAMED,
	};
	return tk_funcs_intern(&profile->funcs, func);
}

bool tk_naming_starts_run(const struct tk_profile *profile, size_t row)
{
	const struct tk_naming *namings = profile->namings.items;
	return !row || namings[row - 1].bare.i != namings[row].bare.i ||
	       !tk_frame(profile, namings[row].named)->inline_depth;
}

// For each frame, the first row of its last run.
static uint32_t *find_runs(const struct tk_profile *profile)
{
	uint32_t *runs = TK_NEW(uint32_t, profile->frames.rows.count);
	memset(runs, 0xff, profile->frames.rows.count * sizeof *runs);
	for (size_t row = 0; row < profile->namings.count; row++)
		if (tk_naming_starts_run(profile, row))
			runs[profile->namings.items[row].bare.i] = (uint32_t)row;
	return runs;
}

static void move_stack(tk_stack_id *stack, const tk_stack_id *moved)
{
	if (stack->i != TK_NONE)
		*stack = moved[stack->i];
}

void tk_profile_move_stacks(struct tk_profile *profile, const tk_stack_id *moved)
{
	for (size_t t = 0; t < profile->threads.count; t++) {
		struct tk_thread *thread = &profile->threads.items[t];
		for (size_t row = 0; row < thread->samples.count; row++)
			move_stack(&thread->samples.stack[row], moved);
		for (size_t row = 0; row < thread->markers.count; row++)
			move_stack(&thread->markers.items[row].stack, moved);
		for (size_t row = 0; row < thread->waits.count; row++)
			move_stack(&thread->waits.items[row].waker_stack, moved);
		for (size_t row = 0; row < thread->stream_samples.count; row++)
			move_stack(&thread->stream_samples.items[row].stack, moved);
	}
}

static void name_entries(struct tk_profile *profile, const uint32_t *runs)
{
	for (size_t t = 0; t < profile->threads.count; t++) {
		struct tk_thread *thread = &profile->threads.items[t];
		if (thread->entry.i != TK_NONE && runs[thread->entry.i] != TK_NONE)
			thread->entry = profile->namings.items[runs[thread->entry.i]].named;
	}
}

static size_t run_length(const struct tk_profile *profile, uint32_t run)
{
	size_t end = run + 1;
	while (end < profile->namings.count && !tk_naming_starts_run(profile, end))
		end++;
	return end - run;
}

static tk_stack_id add_label(struct tk_profile *profile, tk_stack_id stack, tk_frame_id label,
			     const uint32_t *runs, const tk_frame_id *sites)
{
	uint32_t run = sites && sites[label.i].i != TK_NONE ? runs[sites[label.i].i] : TK_NONE;
	return run == TK_NONE
		       ? tk_stacks_add(&profile->stacks, stack, label)
		       : tk_add_label_at_site(profile, stack, label, &profile->namings.items[run],
					      run_length(profile, run));
}

static void rewrite_stacks(struct tk_profile *profile, const uint32_t *runs,
			   const tk_frame_id *sites)
{
	struct tk_stack_table old = profile->stacks, *stacks = &profile->stacks;
	*stacks = (struct tk_stack_table){0};
	TK_AUTO(free) tk_stack_id *moved = TK_NEW(tk_stack_id, old.count);
	TK_AUTO(free) bool *renamed = TK_NEW(bool, old.count);

	for (uint32_t row = 0; row < old.count; row++) {
		tk_stack_id stack = old.parent[row];
		bool in_renamed = stack.i != TK_NONE && renamed[stack.i];
		bool stale_inline = in_renamed && tk_frame(profile, old.frame[row])->inline_depth;
		move_stack(&stack, moved);
		uint32_t run = runs[old.frame[row].i];
		renamed[row] = stale_inline || run != TK_NONE;
		if (!renamed[row] && (sites || in_renamed) &&
		    tk_frame_is_label(profile, old.frame[row])) {
			renamed[row] = in_renamed;
			stack = add_label(profile, stack, old.frame[row], runs, sites);
		} else if (!renamed[row]) {
			stack = tk_stacks_add(stacks, stack, old.frame[row]);
		} else if (!stale_inline) {
			for (size_t end = run + run_length(profile, run); run < end; run++)
				stack = tk_stacks_add(stacks, stack,
						      profile->namings.items[run].named);
		}
		moved[row] = stack;
	}
	tk_profile_move_stacks(profile, moved);
	name_entries(profile, runs);
	tk_stacks_release(&old);
}

void tk_profile_apply_namings(struct tk_profile *profile)
{
	TK_AUTO(free) tk_frame_id *sites = tk_take_label_sites(profile);
	TK_AUTO(free) uint32_t *runs = NULL;
	if (profile->namings.count) {
		runs = find_runs(profile);
		rewrite_stacks(profile, runs, sites);
	}
	for (size_t row = 0; row < profile->frames.rows.count; row++) {
		struct tk_frame *frame = &profile->frames.rows.items[row];
		if (frame->func.i != TK_NONE)
			continue;
		if (runs && runs[row] != TK_NONE)
			frame->func =
				tk_frame(profile, profile->namings.items[runs[row]].named)->func;
		if (frame->func.i == TK_NONE)
			frame->func =
				tk_profile_unnamed_func(profile, frame->library, frame->address);
		tk_index_release(&profile->frames.index);
	}
	TK_CLEAR(profile->namings);
}
