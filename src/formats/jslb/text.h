// Gives a JSLB file to a JSON reader as one text.
//
// Each JSON slab appears in the place that refers to it. An array of numbers is not spelled out,
// which would be slow: it appears as ["$s"], and a reader that wants it asks for its numbers.
#pragma once

#include "formats/jslb/container.h"

// `jslb` must outlive the input. The offsets in a JSON reader's errors are those of the file.
struct tk_input *tk_jslb_text(const struct tk_jslb *jslb);

// Call it at the first item of an array. If the array stands for a slab of numbers, it leaves the
// array, and returns true. It is false for any input but tk_jslb_text()'s.
bool tk_jslb_read_reference(struct tk_json_reader *json, struct tk_jslb_slab *out);
