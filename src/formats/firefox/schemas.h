// Marker schemas, which give a payload's fields their types and the marker its text.
#pragma once

#include "base/map.h"
#include "formats/firefox/file.h"

// Zeroed, it is empty.
struct tk_fx_schemas {
	struct tk_map formats; // By payload type and key.
	struct tk_map labels;  // By payload type: a string of the profile.
	struct tk_buffer text;
};

// Takes the schemas of every process.
void tk_fx_schemas_load(struct tk_fx_schemas *schemas, struct tk_fx_file *file);
void tk_fx_schemas_release(struct tk_fx_schemas *schemas);

// Types the fields of a marker in the file's log, and sets its text. `code` has its strings.
void tk_fx_schemas_apply(struct tk_fx_schemas *schemas, struct tk_fx_file *file,
			 const struct tk_fx_code *code, tk_string_id type,
			 struct tk_marker *marker);

// Some fields are points in time, such as the steps of a network request. These two put them on the
// profile's clock, in milliseconds: the first adds their process's offset, and the second, which
// must follow once the markers are with their threads, subtracts the profile's time 0.
void tk_fx_shift_time_fields(const struct tk_fx_schemas *schemas, struct tk_fx_file *file,
			     tk_string_id type, const struct tk_marker *marker, int64_t shift_ns);
void tk_fx_move_time_fields(struct tk_profile *profile, int64_t origin_ns);
