// What a foreign format's reader provides. The file import_NAME.c defines tk_import_NAME, and is
// found by the build.
#pragma once

#include <math.h>

#include "formats/input/limits.h"
#include "formats/input/slice.h"
#include "formats/json/reader.h"
#include "profile/profile.h"

enum tk_match {
	TK_MATCH_NO,
	TK_MATCH_MAYBE, // Taken only if no format is sure, and the file is not known as another.
	TK_MATCH_SURE,
};

// A reader fills an empty profile whose `format` is `name`; tk_open() then finishes it. Errors and
// warnings do not name the file.
struct tk_importer {
	const char *name;

	// A text or binary format has these two. `head` is the start of the unpacked file: all of
	// it, or at least 64 KiB. It is not empty, and a zero byte follows it.
	enum tk_match (*recognise)(const char *head, size_t size);
	struct tokay_error *(*read)(struct tk_input *in, struct tk_profile *profile);

	// A JSON format has these instead. The first top-level key that some format lists decides;
	// "[" stands for a top-level array of objects. The list ends in NULL. A format that
	// shares its keys with another has `recognise` in their place.
	const char *const *json_keys;
	// If it leaves a failure in `json`, that is the error, whatever it returns.
	struct tokay_error *(*read_json)(struct tk_json_reader *json, struct tk_profile *profile);
};

// Runs a JSON format's reader on the whole of `in`.
TK_MUST_USE struct tokay_error *tk_import_json(const struct tk_importer *importer,
					       struct tk_input *in, struct tk_profile *profile);

// For a format that can do without the end of its file: if `json` is merely cut short, turns that
// failure into a warning, and marks the profile incomplete. Nothing more may be read.
void tk_import_accept_cut(struct tk_json_reader *json, struct tk_profile *profile);

// `amount` units as nanoseconds. What is out of range, or NaN, becomes a time that finishing the
// profile refuses, and that can still be added to another.
TK_INLINE int64_t tk_import_ns(double amount, double ns_per_unit)
{
	double ns = amount * ns_per_unit;
	if (TK_UNLIKELY(!(fabs(ns) < (double)TK_MAX_TIME_NS)))
		return TK_MAX_TIME_NS + 1;
	return (int64_t)(ns + copysign(0.5, ns));
}

// `number` as an index below `count`; TK_NONE if it is anything else.
TK_INLINE uint32_t tk_import_index(double number, size_t count)
{
	if (!(number >= 0 && number < (double)count && number < TK_NONE))
		return TK_NONE;
	return (uint32_t)number == number ? (uint32_t)number : TK_NONE;
}

// Reads a JSON string into the profile's table.
TK_INLINE tk_string_id tk_import_string(struct tk_json_reader *json, struct tk_profile *profile)
{
	tk_json_read_string(json);
	return tk_strings_intern(&profile->strings, json->text, json->length);
}

// Puts a piece of a line in the profile's table.
TK_INLINE tk_string_id tk_import_slice(struct tk_profile *profile, struct tk_slice text)
{
	return tk_strings_intern(&profile->strings, text.start, tk_slice_length(text));
}
