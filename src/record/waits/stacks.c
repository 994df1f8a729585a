// Turns the frames of a walk from outside into rows of the profile.
#include "record/waits/stacks.h"

#include <fcntl.h>

#include "base/text.h"
#include "record/inside/labels.h"
#include "record/inside/libraries.h"
#include "record/names/generated.h"
#include "record/names/java_frames.h"
#include "wire/records.h"

#define AGENT_NAME "libtokay-agent.so"
#define AGENT_LIBRARY (TK_NONE - 1)

void tk_wait_stacks_forget(struct tk_wait_stacks *stacks)
{
	tk_map_release(&stacks->libraries);
	tk_map_release(&stacks->frames);
}

void tk_wait_stacks_release(struct tk_wait_stacks *stacks)
{
	tk_wait_stacks_forget(stacks);
	tk_remote_stack_release(&stacks->last);
	tk_binaries_destroy(TK_TAKE(stacks->binaries));
}

struct tk_binaries *tk_wait_stacks_binaries(struct tk_wait_stacks *stacks)
{
	if (!stacks->binaries)
		stacks->binaries = tk_binaries_create();
	return stacks->binaries;
}

static uint32_t library_of(struct tk_wait_stacks *stacks, struct tk_recording *recording,
			   const struct tk_binary *binary)
{
	uint32_t *row = tk_map_slot(&stacks->libraries, binary->index);
	if (*row != TK_NONE)
		return *row;
	if (!strcmp(tk_base_name(binary->path), AGENT_NAME))
		return *row = AGENT_LIBRARY;
	int fd = binary->fd < 0 ? -1 : fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	return *row = tk_library_of_file(recording, binary->path, binary->build_id, fd).i;
}

tk_frame_id tk_wait_stacks_frame(struct tk_wait_stacks *stacks, struct tk_recording *recording,
				 uint64_t code)
{
	uint32_t *known = tk_map_slot(&stacks->frames, code);
	if (*known != TK_NONE)
		return (tk_frame_id){*known};
	if (tk_code_is_java(code)) {
		const uint64_t *names = tk_binaries_java_names(stacks->binaries)->table;
		*known = tk_java_frame(recording->profile, names, code).i;
		return (tk_frame_id){*known};
	}
	uint64_t address;
	const struct tk_binary *binary = tk_binaries_locate(stacks->binaries, code, &address);
	uint32_t library = binary ? library_of(stacks, recording, binary) : TK_NONE;
	if (library != AGENT_LIBRARY)
		*known = tk_frames_intern(&recording->profile->frames,
					  tk_frame_at((tk_library_id){library}, address))
				 .i;
	return (tk_frame_id){*known};
}

static tk_frame_id label_frame(struct tk_wait_stacks *stacks, struct tk_recording *recording,
			       struct tk_address_space *space, const struct tk_label *label)
{
	const struct tk_unwind_module *module =
		label->site ? tk_address_space_find(space, label->site - 1) : NULL;
	tk_frame_id site = module ? tk_wait_stacks_frame(stacks, recording,
							 label->site - 1 + module->code_offset)
				  : TK_NO_FRAME;
	return tk_label_frame(recording->profile, label->own.bytes, site);
}

tk_stack_id tk_wait_stacks_intern(struct tk_wait_stacks *stacks, struct tk_recording *recording,
				  struct tk_address_space *space,
				  struct tk_recorded_process *process, int64_t time_ns)
{
	struct tk_profile *profile = recording->profile;
	const struct tk_remote_stack *taken = &stacks->last;
	size_t depth = TK_MIN(taken->frames.count, (size_t)TK_MAX_DEPTH);
	tk_stack_id stack = TK_NO_STACK;
	if (!taken->whole || depth < taken->frames.count || !depth)
		stack = tk_stacks_intern(&profile->stacks, stack,
					 tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	const struct tk_placed_label *placed = stacks->labels.placed;
	const struct tk_placed_label *end = placed + stacks->labels.count;
	while (depth || placed < end) {
		tk_frame_id frame =
			placed < end && placed->inner_frames >= depth
				? label_frame(stacks, recording, space, placed++->label)
				: tk_wait_stacks_frame(stacks, recording,
						       taken->frames.items[--depth].code);
		if (frame.i != TK_NONE)
			stack = tk_stacks_intern(
				&profile->stacks, stack,
				tk_generated_frame(recording, process, frame, time_ns));
	}
	return stack;
}
