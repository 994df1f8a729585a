// Reads perf.data in either of its forms: a file with a header and sections, or the stream of
// records that `perf record -o -` writes.
#pragma once

#include "formats/perf_data/records.h"

// A file that is cut short marks the profile incomplete.
TK_MUST_USE struct tokay_error *tk_perfdata_read(struct tk_input *in,
						 struct tk_perfdata_metadata *metadata,
						 struct tk_perfdata_handler *handler);
