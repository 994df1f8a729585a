// Turns the frame keys that a stack walk gives into frames of a profile.
#include "stacks/frame_converter.h"

#include "base/text.h"
#include "stacks/managed_frames.h"

#define AGENT_NAME "libtokay-agent.so"
#define AGENT_LIBRARY (TK_NONE - 1)

void tk_frame_converter_reset(struct tk_frame_converter *converter)
{
	tk_map_release(&converter->libraries);
	tk_map_release(&converter->frames);
}

static uint32_t library_of(struct tk_frame_converter *converter,
			   const struct tk_binary_info *binary)
{
	uint32_t *row = tk_map_slot(&converter->libraries, binary->index);
	if (*row != TK_NONE)
		return *row;
	if (!converter->keeps_agent && !strcmp(tk_base_name(binary->path), AGENT_NAME))
		return *row = AGENT_LIBRARY;
	TK_AUTO(binary_file)
	struct tk_binary_file *file = tk_binaries_file(converter->binaries, binary);
	__auto_type add =
		binary->unread ? tk_symbolizer_add_unread_library : tk_symbolizer_add_library;
	return *row = add(converter->symbolizer, converter->profile, binary->path, binary->build_id,
			  file)
			      .i;
}

static tk_frame_id make_frame(struct tk_frame_converter *converter, uint64_t frame_key)
{
	if (tk_frame_key_is_managed(frame_key))
		return tk_managed_frame(converter->profile,
					tk_binaries_names(converter->binaries)->table,
					&converter->script_files, frame_key);
	uint64_t address;
	const struct tk_binary_info *binary =
		tk_binaries_locate(converter->binaries, frame_key, &address);
	uint32_t library = binary ? library_of(converter, binary) : TK_NONE;
	return library == AGENT_LIBRARY
		       ? TK_NO_FRAME
		       : tk_frames_intern(&converter->profile->frames,
					  tk_frame_at((tk_library_id){library}, address));
}

tk_frame_id tk_convert_frame(struct tk_frame_converter *converter, uint64_t frame_key)
{
	uint32_t *known = tk_map_slot(&converter->frames, frame_key);
	if (*known == TK_NONE)
		*known = make_frame(converter, frame_key).i;
	return (tk_frame_id){*known};
}
