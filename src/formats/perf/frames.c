// Turns the frames in the text of `perf script` into a profile's, once each.
#include "formats/perf/frames.h"

#include "formats/firefox/location.h"
#include "formats/importer.h"

void tk_perf_frames_release(struct tk_perf_frames *frames)
{
	tk_buffer_release(&frames->location);
	tk_strings_release(&frames->locations);
	free(frames->by_location.items);
}

static struct tk_func make_func(struct tk_profile *profile, const struct tk_perf_frame *frame,
				const char *location)
{
	if (tk_slice_is_empty(frame->module))
		return (struct tk_func){.name = tk_intern(profile, location),
					.library = TK_NO_LIBRARY};
	if (!tk_slice_contains(frame->module, ")"))
		return tk_location_parse(profile, location).func;
	// Gecko's rules cannot take a bracket in a library's name.
	struct tk_slice name = {location, location + strlen(location)};
	name.end -=
		TK_MIN(tk_slice_length(name), tk_slice_length(frame->module) + strlen(" (in )"));
	struct tk_library library = {.name = tk_import_slice(profile, frame->module)};
	return (struct tk_func){.name = tk_import_slice(profile, name),
				.library = tk_libraries_intern(&profile->libraries, library)};
}

static tk_frame_id make_frame(struct tk_profile *profile, const struct tk_perf_frame *parts,
			      struct tk_slice location)
{
	struct tk_func func = make_func(profile, parts, location.start);
	if (tk_slice_is_empty(parts->symbol) || tk_slice_starts_with(parts->symbol, "[unknown]"))
		func.flags |= TK_FUNC_UNNAMED;
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	if (tk_slice_contains(location, "kallsyms") || tk_slice_contains(location, "/vmlinux)") ||
	    tk_slice_ends_with(location, ".ko)"))
		frame.category = tk_profile_category(profile, "Kernel", "orange");
	return tk_frames_intern(&profile->frames, frame);
}

static const char *spell(struct tk_buffer *text, const struct tk_perf_frame *parts)
{
	text->size = 0;
	struct tk_slice name = tk_slice_is_empty(parts->symbol) ? parts->address : parts->symbol;
	tk_buffer_text(text, tk_slice_is_empty(parts->symbol) ? "0x" : "");
	tk_buffer_put(text, name.start, tk_slice_length(name));
	if (!tk_slice_is_empty(parts->module)) {
		tk_buffer_text(text, " (in ");
		tk_buffer_put(text, parts->module.start, tk_slice_length(parts->module));
		tk_buffer_text(text, ")");
	}
	return tk_buffer_string(text);
}

tk_frame_id tk_perf_frames_intern(struct tk_perf_frames *frames, const struct tk_perf_frame *parts)
{
	const char *location = spell(&frames->location, parts);
	size_t length = frames->location.size;
	tk_string_id id = tk_strings_intern(&frames->locations, location, length);
	while (frames->by_location.count <= id.i)
		TK_PUSH(frames->by_location, TK_NO_FRAME);
	tk_frame_id *frame = &frames->by_location.items[id.i];
	if (frame->i == TK_NONE)
		*frame = make_frame(frames->profile, parts,
				    (struct tk_slice){location, location + length});
	return *frame;
}

bool tk_perf_frames_contain(struct tk_perf_frames *frames, const struct tk_perf_frame *parts)
{
	tk_string_id id;
	return tk_strings_find(&frames->locations, spell(&frames->location, parts), &id);
}
