// Turns the frames of a walk from outside into rows of the profile.
#include "record/names/remote_stacks.h"

#include "record/names/generated.h"
#include "record/names/labels.h"
#include "wire/records.h"

void tk_remote_stacks_forget(struct tk_remote_stacks *stacks)
{
	tk_frame_converter_reset(&stacks->converter);
	tk_stack_builder_reset(&stacks->builder);
}

void tk_remote_stacks_release(struct tk_remote_stacks *stacks)
{
	tk_remote_stacks_forget(stacks);
	tk_script_files_release(&stacks->converter.script_files);
	tk_remote_stack_release(&stacks->last);
	tk_binaries_destroy(TK_TAKE(stacks->converter.binaries));
}

struct tk_binaries *tk_remote_stacks_binaries(struct tk_recording *recording)
{
	struct tk_frame_converter *converter = &recording->remote_stacks->converter;
	if (!converter->binaries) {
		converter->binaries = tk_binaries_create();
		tk_binaries_skip_scripts(converter->binaries, recording->settings.leaves_runtimes);
	}
	return converter->binaries;
}

static tk_frame_id label_frame(struct tk_remote_stacks *stacks, struct tk_recording *recording,
			       struct tk_address_space *space, const struct tk_label *label)
{
	const struct tk_unwind_module *module =
		label->site ? tk_address_space_find(space, label->site - 1) : NULL;
	tk_frame_id site =
		module ? tk_convert_frame(&stacks->converter, label->site - 1 + module->key_offset)
		       : TK_NO_FRAME;
	return tk_label_frame(recording->profile, label->own.bytes, site);
}

tk_stack_id tk_remote_stacks_intern(struct tk_remote_stacks *stacks, struct tk_recording *recording,
				    struct tk_address_space *space,
				    struct tk_recorded_process *process, int64_t time_ns)
{
	stacks->converter.profile = recording->profile;
	stacks->converter.symbolizer = recording->symbolizer;
	stacks->converter.script_files.pid = process->pid;
	const struct tk_remote_stack *taken = &stacks->last;
	size_t depth = TK_MIN(taken->frames.count, (size_t)TK_MAX_DEPTH);
	tk_stack_builder_begin(&stacks->builder, recording->profile,
			       !taken->whole || depth < taken->frames.count || !depth);
	const struct tk_placed_label *placed = stacks->labels.placed;
	const struct tk_placed_label *end = placed + stacks->labels.count;
	while (depth || placed < end) {
		tk_frame_id frame =
			placed < end && placed->inner_frames >= depth
				? label_frame(stacks, recording, space, placed++->label)
				: tk_convert_frame(&stacks->converter,
						   taken->frames.items[--depth].frame_key);
		if (frame.i != TK_NONE)
			tk_stack_builder_push(
				&stacks->builder,
				tk_generated_frame(recording, process, frame, time_ns));
	}
	return tk_stack_builder_top(&stacks->builder);
}
