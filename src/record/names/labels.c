// Gives a program's labels their frames.
#include "record/names/labels.h"

#include "profile/label_sites.h"

void tk_known_labels_release(struct tk_known_labels *known)
{
	for (size_t i = 0; i < known->all.count; i++)
		free(known->all.items[i].text);
	TK_CLEAR(known->all);
	tk_map_release(&known->by_frame_key);
}

// A copy that has both its zeros.
static char *copy_text(const char *text)
{
	size_t size = strnlen(text, TK_LABEL_TEXT_BYTES - 1) + 1;
	size += strnlen(text + size, TK_LABEL_TEXT_BYTES - size);
	return memcpy(TK_NEW(char, size + 2), text, size);
}

void tk_known_labels_add(struct tk_known_labels *known, const struct tk_label_record *record)
{
	uint32_t *place = tk_map_slot(&known->by_frame_key, record->frame_key);
	if (*place != TK_NONE)
		return;
	*place = (uint32_t)known->all.count;
	TK_PUSH(known->all,
		{tk_frame_key_is_label(record->site) ? 0 : record->site, copy_text(record->text)});
}

const struct tk_known_label *tk_known_label(const struct tk_known_labels *known, uint64_t frame_key)
{
	uint32_t place = tk_map_get(&known->by_frame_key, frame_key);
	return place == TK_NONE ? NULL : &known->all.items[place];
}

static bool has_color(const struct tk_profile *profile, const char *color)
{
	for (size_t i = 0; i < profile->categories.count; i++)
		if (!strcmp(tk_string(profile, profile->categories.items[i].color), color))
			return true;
	return false;
}

// A name keeps its colour from run to run, unless another category took that first.
uint8_t tk_program_category(struct tk_profile *profile, const char *name)
{
	// The built-in categories have the last three too, so those are a last resort.
	static const char *const colors[] = {"green",     "yellow", "lightgreen", "magenta",
					     "lightblue", "orange", "purple"};
	enum {
		FREE_COLORS = 4
	};
	size_t sum = 0;
	for (const char *at = name; *at; at++)
		sum = sum * 31 + (uint8_t)*at;
	const char *color = colors[sum % FREE_COLORS];
	for (size_t i = 0; i < TK_COUNT(colors) && has_color(profile, color); i++)
		color = colors[i];
	return *name ? tk_profile_category(profile, name, color) : TK_NO_CATEGORY;
}

tk_frame_id tk_label_frame(struct tk_profile *profile, const char *text, tk_frame_id site)
{
	TK_AUTO(free) char *category = copy_text(text);
	struct tk_func func = {
		.name = tk_intern(profile, category + strlen(category) + 1),
		.library = TK_NO_LIBRARY,
		.flags = TK_FUNC_LABEL | TK_FUNC_BOTH,
	};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.category = tk_program_category(profile, category);
	if (site.i != TK_NONE) {
		frame.library = tk_frame(profile, site)->library;
		frame.address = tk_frame(profile, site)->address;
	}
	return tk_frames_intern(&profile->frames, frame);
}

void tk_label_sites_remap(struct tk_profile *old, struct tk_copier *copier)
{
	for (uint32_t row = 0, count = (uint32_t)old->frames.rows.count; row < count; row++) {
		struct tk_frame label = old->frames.rows.items[row];
		if (!copier->frames[row] || !tk_label_has_site(old, (tk_frame_id){row}))
			continue;
		tk_frame_id site =
			tk_frames_intern(&old->frames, tk_frame_at(label.library, label.address));
		if (site.i < count)
			tk_copy_frame(copier, site);
	}
}
