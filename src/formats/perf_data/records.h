// Splits a stream of perf.data into records, unpacks those of `perf record -z`, and gives the
// kernel's to a handler in order of time.
#pragma once

#include "formats/input/input.h"
#include "formats/perf_data/metadata.h"

struct tk_perfdata_handler {
	// An error gets the record's offset added.
	struct tokay_error *(*handle)(struct tk_perfdata_handler *handler,
				      const struct tk_perf_record *record);
};

// Reads `in` to its end. `base` is the offset in the file at which `in` starts. If the stream ends
// within a record, `*unfinished` is set to that record's offset.
TK_MUST_USE struct tokay_error *tk_perfdata_read_records(struct tk_input *in, uint64_t base,
							 struct tk_perfdata_metadata *metadata,
							 struct tk_perfdata_handler *handler,
							 uint64_t *unfinished);
