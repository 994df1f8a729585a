// Names a finished profile's addresses again.
#include "code/symbolicate.h"

#include "base/log.h"
#include "code/addresses.h"
#include "symbols/frames.h"

typedef TK_ARRAY(tk_frame_id) frame_list;

static bool is_unnamed(const struct tk_profile *profile, tk_frame_id frame)
{
	return tk_func(profile, tk_frame(profile, frame)->func)->flags & TK_FUNC_UNNAMED;
}

// For each library, the frames in stacks that lack a name or a line.
static frame_list *find_incomplete_frames(const struct tk_profile *profile)
{
	frame_list *lists = TK_NEW(frame_list, profile->libraries.rows.count);
	TK_AUTO(free) bool *seen = TK_NEW(bool, profile->frames.rows.count);
	for (uint32_t row = 0; row < profile->stacks.count; row++) {
		tk_frame_id id = profile->stacks.frame[row];
		const struct tk_frame *frame = tk_frame(profile, id);
		if (!seen[id.i] && frame->library.i != TK_NONE && frame->address != TK_NO_ADDRESS &&
		    !frame->inline_depth && (!frame->line || is_unnamed(profile, id)))
			TK_PUSH(lists[frame->library.i], id);
		seen[id.i] = true;
	}
	return lists;
}

// For each frame, whether its address is a return address from which 1 is still to be
// subtracted, so that it lies in the call instruction.
static bool *find_raw_callers(const struct tk_profile *profile)
{
	bool *raw = TK_NEW(bool, profile->frames.rows.count);
	const struct tk_stack_table *stacks = &profile->stacks;
	if (!tk_has_raw_return_addresses(profile))
		return raw;
	for (uint32_t row = 0; row < stacks->count; row++)
		if (stacks->parent[row].i != TK_NONE)
			raw[stacks->frame[stacks->parent[row].i].i] = true;
	return raw;
}

// The result is saved as a recording, which holds ELF virtual addresses.
static void convert_addresses(struct tk_profile *profile, tk_library_id library,
			      struct tk_binary *binary)
{
	bool *file_offsets = &profile->libraries.rows.items[library.i].file_offsets;
	if (!strcmp(tk_string(profile, profile->format), "tokay") && !*file_offsets)
		return;
	TK_AUTO(free) bool *raw = find_raw_callers(profile);
	for (size_t row = 0; row < profile->frames.rows.count; row++) {
		struct tk_frame *frame = &profile->frames.rows.items[row];
		if (frame->library.i == library.i && frame->address != TK_NO_ADDRESS)
			frame->address = tk_virtual_address(profile, library, binary,
							    frame->address - raw[row]);
	}
	*file_offsets = false;
	tk_index_release(&profile->libraries.index);
	tk_index_release(&profile->frames.index);
}

static void name_frame(struct tk_profile *profile, struct tk_binary *binary, tk_frame_id id,
		       struct tk_library_naming *counts)
{
	struct tk_resolved resolved = tk_binary_resolve(binary, tk_frame(profile, id)->address);
	if (!resolved.count)
		return;
	if (is_unnamed(profile, id))
		counts->named++;
	else if (resolved.calls[0].line || resolved.calls[0].function->line)
		counts->detailed++;
	else
		return;
	tk_name_frame(profile, id, &resolved);
}

static struct tk_library_naming name_library(struct tk_profile *profile,
					     struct tk_symbol_search *search, tk_library_id id,
					     const frame_list *frames)
{
	const struct tk_library_naming nothing = {0};
	const struct tk_library *library = tk_library(profile, id);
	if (!frames->count || !library->build_id.i)
		return nothing;
	TK_AUTO(binary)
	struct tk_binary *binary = tk_binary_open(search, tk_string(profile, library->path),
						  tk_string(profile, library->build_id), -1);
	// A debug file alone cannot convert offsets.
	if (!binary || (library->file_offsets && !tk_binary_has_code(binary)))
		return nothing;

	convert_addresses(profile, id, binary);
	struct tk_library_naming counts = {0};
	size_t namings = profile->namings.count;
	for (size_t i = 0; i < frames->count; i++)
		name_frame(profile, binary, frames->items[i], &counts);
	if (!tk_binary_changed(binary))
		return counts;
	tk_log(TK_LOG_WARNING, "the symbols of %s changed while they were read",
	       tk_string(profile, library->name));
	profile->namings.count = namings;
	return nothing;
}

struct tokay_error *tk_symbolicate(struct tk_profile *profile, const char *const *dirs,
				   struct tk_library_naming **out)
{
	size_t count = profile->libraries.rows.count;
	TK_AUTO(symbol_search) struct tk_symbol_search *search = tk_symbol_search_create(dirs);
	TK_AUTO(free) frame_list *frames = find_incomplete_frames(profile);
	TK_AUTO(free) struct tk_library_naming *counts = TK_NEW(struct tk_library_naming, count);
	for (uint32_t row = 0; row < count; row++) {
		counts[row] = name_library(profile, search, (tk_library_id){row}, &frames[row]);
		free(frames[row].items);
		for (char *warning; (warning = tk_symbol_search_take_warning(search));
		     free(warning))
			tk_log(TK_LOG_WARNING, "%s", warning);
	}
	TK_TRY(tk_profile_finish(profile));
	*out = TK_TAKE(counts);
	return NULL;
}
