// Gives a program's labels their frames.
#pragma once

#include "profile/copy.h"
#include "record/model/recording.h"
#include "wire/annotations.h"

struct tk_known_label {
	uint64_t site;
	char *text;
};

// One image's. Zeroed, it is empty.
struct tk_known_labels {
	struct tk_map by_frame_key; // To a place in `all`.
	TK_ARRAY(struct tk_known_label) all;
};

void tk_known_labels_release(struct tk_known_labels *known);
void tk_known_labels_add(struct tk_known_labels *known, const struct tk_label_record *record);
// NULL if it is not known.
const struct tk_known_label *tk_known_label(const struct tk_known_labels *known,
					    uint64_t frame_key);

// `text` is as in struct tk_label_text, but need not end in a zero. `site`, which may be none, is
// the bare frame of the call that pushed it: see profile/label_sites.h.
tk_frame_id tk_label_frame(struct tk_profile *profile, const char *text, tk_frame_id site);

// Copies the sites of the labels that have been copied from `old`. See record/output/rotation.h.
void tk_label_sites_remap(struct tk_profile *old, struct tk_copier *copier);

// A category that the program names, with a colour that follows from the name. None if it is empty.
uint8_t tk_program_category(struct tk_profile *profile, const char *name);
