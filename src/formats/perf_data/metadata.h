// What a perf.data file says of the recording besides its samples: the events, the machine, and the
// build ids. A file has this in its header and feature sections; a pipe has it in records.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "formats/perf_data/simpleperf_symbols.h"
#include "formats/perf_data/tracepoints.h"
#include "perf/record.h"

// The numbers of feature sections. Those from 128 on are simpleperf's.
enum tk_perfdata_feature {
	TK_FEATURE_TRACING_DATA = 1,
	TK_FEATURE_BUILD_ID = 2,
	TK_FEATURE_HOSTNAME = 3,
	TK_FEATURE_OSRELEASE = 4,
	TK_FEATURE_ARCH = 6,
	TK_FEATURE_CMDLINE = 11,
	TK_FEATURE_EVENT_DESC = 12,
	TK_FEATURE_STAT = 19,
	TK_FEATURE_DIR_FORMAT = 24,
	TK_FEATURE_CPU_PMU_CAPS = 28,
	TK_FEATURE_CLOCK_DATA = 29,
	TK_FEATURE_FILE = 128,
	TK_FEATURE_META_INFO = 129,
	TK_FEATURE_FILE2 = 132,
	TK_FEATURE_INIT_MAP = 134,
	TK_FEATURE_COUNT = 256,
};

struct tk_perfdata_event {
	struct tk_perf_layout layout; // First, so that a record's layout leads to its event.
	struct perf_event_attr attr;
	tk_string_id name; // Empty unless the file gives it. See tk_perfdata_event_name().
	bool has_value;    // Its samples count in a value of the profile.
};

// Set `profile`, and zero the rest. Strings are that profile's.
struct tk_perfdata_metadata {
	struct tk_profile *profile;
	TK_ARRAY(struct tk_perfdata_event *) events;
	struct tk_map event_of_id;
	struct tk_map build_ids; // From a path to a build id.
	struct tk_tracepoints tracepoints;
	tk_string_id arch;
	tk_string_id kernel_release;
	uint32_t lbr_depth;      // How many branches the CPU records; 0 if not told.
	int64_t clock_origin_ns; // The Unix time at which the samples' clock read 0; 0 if not told.
	bool has_hardware_trace;

	bool by_simpleperf;
	bool traces_off_cpu; // simpleperf's --trace-offcpu.
	struct tk_simpleperf_symbols symbols;
	struct tk_buffer kallsyms;
};

void tk_perfdata_metadata_release(struct tk_perfdata_metadata *metadata);

// `attr` is a `struct perf_event_attr` of any size, and `ids` are those of its open events.
TK_MUST_USE struct tokay_error *tk_perfdata_add_event(struct tk_perfdata_metadata *metadata,
						      struct tk_cursor attr, struct tk_cursor ids);

// Whether the next function does anything with that feature.
bool tk_perfdata_uses_feature(uint64_t feature);
TK_MUST_USE struct tokay_error *tk_perfdata_read_feature(struct tk_perfdata_metadata *metadata,
							 uint64_t feature, struct tk_cursor in);

// Reads one of the records that perf or simpleperf adds to the kernel's, with its header.
TK_MUST_USE struct tokay_error *tk_perfdata_read_tool_record(struct tk_perfdata_metadata *metadata,
							     struct tk_cursor record);

// NULL if the file has several events, and none has that id.
struct tk_perfdata_event *tk_perfdata_event_of_id(const struct tk_perfdata_metadata *metadata,
						  uint64_t id);

// The name that the file gives it, or else the one that perf would.
tk_string_id tk_perfdata_event_name(struct tk_perfdata_metadata *metadata,
				    struct tk_perfdata_event *event);

// In hexadecimal; empty if the file has none for that path.
const char *tk_perfdata_build_id(const struct tk_perfdata_metadata *metadata, const char *path);

// Whether the file says that it was recorded under this machine's name and kernel release.
bool tk_perfdata_is_from_here(const struct tk_perfdata_metadata *metadata);
