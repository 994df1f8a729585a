// Builds the profile's functions and frames from a Firefox file's tables.
#pragma once

#include "base/map.h"
#include "formats/firefox/file.h"

struct tk_fx_lib {
	uint64_t start;
	uint64_t end;
	uint64_t base; // What an address in it counts from.
	tk_library_id library;
};

// A process's `libs`, and in Gecko its `sources`. Zeroed, it is empty.
struct tk_fx_images {
	TK_ARRAY(struct tk_fx_lib) libs; // In Gecko, in order of address.
	struct tk_map library_by_name;
	TK_ARRAY(const struct tk_json_value *) sources;
	double source_id_position;
	double source_file_position;

	// The frame that each of the file's strings stands for in this process.
	struct tk_map frame_by_location;
	TK_ARRAY(struct tk_fx_known_location) locations;
};

struct tk_fx_known_location {
	struct tk_frame frame;
	const struct tk_fx_code *label_of; // A label is known only to the thread that it is in.
};

void tk_fx_images_load(struct tk_fx_images *images, struct tk_fx_file *file,
		       const struct tk_fx_process *process);
void tk_fx_images_release(struct tk_fx_images *images);

// The entry of `libs` with that name, or else a library that has only the name.
tk_library_id tk_fx_library_named(struct tk_fx_images *images, struct tk_profile *profile,
				  tk_string_id name);

// Adds the frames of `code`, and points its stacks at them.
TK_MUST_USE struct tokay_error *tk_fx_build_frames(struct tk_fx_file *file,
						   struct tk_fx_images *images,
						   const struct tk_fx_code *code);

// Parts of that, which give the profile's frame for each row of the table.
TK_MUST_USE struct tokay_error *tk_fx_gecko_frames(struct tk_fx_file *file,
						   struct tk_fx_images *images,
						   const struct tk_fx_code *code, tk_frame_id *out);
TK_MUST_USE struct tokay_error *tk_fx_processed_frames(struct tk_fx_file *file,
						       struct tk_fx_images *images,
						       const struct tk_fx_code *code,
						       tk_frame_id *out);
