// Gives a program's labels their frames.
#include "record/labels.h"

void tk_known_labels_release(struct tk_known_labels *known)
{
	for (size_t i = 0; i < known->texts.count; i++)
		free(known->texts.items[i]);
	TK_CLEAR(known->texts);
	tk_map_release(&known->by_code);
}

void tk_known_labels_add(struct tk_known_labels *known, uint64_t code,
			 const char text[TK_LABEL_TEXT_BYTES])
{
	uint32_t *place = tk_map_slot(&known->by_code, code);
	if (*place != TK_NONE)
		return;
	size_t size = strnlen(text, TK_LABEL_TEXT_BYTES - 1) + 1;
	size += strnlen(text + size, TK_LABEL_TEXT_BYTES - size);
	*place = (uint32_t)known->texts.count;
	TK_PUSH(known->texts, memcpy(TK_NEW(char, size + 2), text, size));
}

uint8_t tk_program_category(struct tk_profile *profile, const char *name)
{
	static const char *const colors[] = {"green",      "purple",  "yellow",   "orange",
					     "lightgreen", "magenta", "lightblue"};
	size_t sum = 0;
	for (const char *at = name; *at; at++)
		sum = sum * 31 + (uint8_t)*at;
	return *name ? tk_profile_category(profile, name, colors[sum % TK_COUNT(colors)])
		     : TK_NO_CATEGORY;
}

tk_frame_id tk_label_frame(struct tk_profile *profile, const struct tk_known_labels *known,
			   uint64_t code)
{
	uint32_t place = tk_map_get(&known->by_code, code);
	if (place == TK_NONE)
		return tk_profile_synthetic_frame(profile, "(unknown label)");
	const char *category = known->texts.items[place];
	struct tk_func func = {
		.name = tk_intern(profile, category + strlen(category) + 1),
		.library = TK_NO_LIBRARY,
		.flags = TK_FUNC_LABEL | TK_FUNC_BOTH,
	};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.category = tk_program_category(profile, category);
	return tk_frames_intern(&profile->frames, frame);
}
