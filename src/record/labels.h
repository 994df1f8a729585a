// Gives a program's labels their frames.
#pragma once

#include "record/recording.h"
#include "wire/annotations.h"

// One image's. Zeroed, it is empty.
struct tk_known_labels {
	struct tk_map by_code; // To a place in `texts`.
	TK_ARRAY(char *) texts;
};

void tk_known_labels_release(struct tk_known_labels *known);

// `text` is as in struct tk_label_text, but need not end in a zero.
void tk_known_labels_add(struct tk_known_labels *known, uint64_t code,
			 const char text[TK_LABEL_TEXT_BYTES]);

tk_frame_id tk_label_frame(struct tk_profile *profile, const struct tk_known_labels *known,
			   uint64_t code);

// A category that the program names, with a colour that follows from the name. None if it is empty.
uint8_t tk_program_category(struct tk_profile *profile, const char *name);
