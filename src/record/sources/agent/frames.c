// Looks up native, managed and label frames by their codes.
#include "record/sources/agent/frames.h"

#include "record/sources/agent/libraries.h"
#include "record/sources/agent/runtimes.h"

// Never NULL.
static const struct tk_known_label *find_label(const struct tk_annotations *annotations,
					       uint64_t code)
{
	static const struct tk_known_label unknown = {.text = "\0(unknown label)"};
	const struct tk_known_label *label = tk_known_label(&annotations->labels, code);
	if (!label)
		label = tk_known_label(&annotations->older_labels, code);
	return label ? label : &unknown;
}

static tk_frame_id bare_frame(struct tk_recording *recording, struct tk_image *image, uint64_t code)
{
	uint32_t *known = tk_map_slot(&image->frames, code);
	if (*known != TK_NONE)
		return (tk_frame_id){*known};
	if (tk_code_is_managed(code)) {
		*known = tk_image_managed_frame(recording, image, code).i;
		return (tk_frame_id){*known};
	}

	struct tk_frame frame = tk_frame_at(TK_NO_LIBRARY, code & ~TK_CODE_IN_MODULE);
	if (code & TK_CODE_IN_MODULE) {
		uint32_t *library = tk_map_slot(&image->libraries, tk_code_module(code));
		if (*library == TK_NONE)
			*library = tk_library_of_module(recording, image, tk_code_module(code)).i;
		frame = tk_frame_at((tk_library_id){*library}, tk_code_address(code));
	}
	*known = tk_frames_intern(&recording->profile->frames, frame).i;
	return (tk_frame_id){*known};
}

tk_frame_id tk_image_frame(struct tk_recording *recording, struct tk_image *image, uint64_t code)
{
	if (TK_LIKELY(!tk_code_is_label(code)))
		return bare_frame(recording, image, code);
	tk_frame_id frame = {tk_map_get(&image->frames, code)};
	if (frame.i == TK_NONE) {
		const struct tk_known_label *label = find_label(&image->annotations, code);
		tk_frame_id site =
			label->site ? bare_frame(recording, image, label->site) : TK_NO_FRAME;
		frame = tk_label_frame(recording->profile, label->text, site);
		*tk_map_slot(&image->frames, code) = frame.i;
	}
	return frame;
}
