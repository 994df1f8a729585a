// Looks up native, managed and label frames by their frame keys.
#include "record/sources/agent/frames.h"

#include "record/model/samples.h"
#include "record/names/generated.h"
#include "record/names/remote_stacks.h"
#include "record/sources/agent/libraries.h"
#include "record/sources/agent/runtimes.h"

// Never NULL.
static const struct tk_known_label *find_label(const struct tk_annotations *annotations,
					       uint64_t frame_key)
{
	static const struct tk_known_label unknown = {.text = "\0(unknown label)"};
	const struct tk_known_label *label = tk_known_label(&annotations->labels, frame_key);
	if (!label)
		label = tk_known_label(&annotations->older_labels, frame_key);
	return label ? label : &unknown;
}

static tk_frame_id bare_frame(struct tk_recording *recording, struct tk_image *image,
			      uint64_t frame_key)
{
	uint32_t *known = tk_map_slot(&image->frames, frame_key);
	if (*known != TK_NONE)
		return (tk_frame_id){*known};
	if (tk_frame_key_is_managed(frame_key)) {
		*known = tk_image_managed_frame(recording, image, frame_key).i;
		return (tk_frame_id){*known};
	}

	tk_library_id library = TK_NO_LIBRARY;
	uint64_t address = frame_key;
	if (frame_key & TK_FRAME_KEY_IN_MODULE) {
		uint32_t module = tk_frame_key_module(frame_key);
		uint32_t *row = tk_map_slot(&image->libraries, module);
		if (*row == TK_NONE)
			*row = tk_library_of_module(recording, image, module).i;
		library.i = *row;
		address = tk_frame_key_address(frame_key);
	}
	*known = tk_native_frame(recording->profile, library, address).i;
	return (tk_frame_id){*known};
}

tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image,
			   uint64_t frame_key)
{
	if (TK_LIKELY(!tk_frame_key_is_label(frame_key)))
		return bare_frame(recording, image, frame_key);
	tk_frame_id frame = {tk_map_get(&image->frames, frame_key)};
	if (frame.i == TK_NONE) {
		const struct tk_known_label *label = find_label(&image->annotations, frame_key);
		tk_frame_id site =
			label->site ? bare_frame(recording, image, label->site) : TK_NO_FRAME;
		frame = tk_label_frame(recording->profile, label->text, site);
		*tk_map_slot(&image->frames, frame_key) = frame.i;
	}
	return frame;
}

tk_stack_id tk_image_stack(struct tk_recording *recording, struct tk_image *image,
			   const uint64_t *frame_keys, size_t depth, bool truncated,
			   int64_t time_ns)
{
	struct tk_stack_builder *builder = &recording->remote_stacks->builder;
	tk_stack_builder_begin(builder, recording->profile, truncated);
	while (depth--) {
		tk_frame_id frame = tk_image_frame(recording, image, frame_keys[depth]);
		tk_stack_builder_push(
			builder, tk_generated_frame(recording, image->process, frame, time_ns));
	}
	return tk_stack_builder_top(builder);
}
