// Reads the events and feature sections of a perf.data file.
#include "formats/perf_data/metadata.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "formats/importer.h"
#include "perf/c_string.h"
#include "symbols/build_id.h"

enum {
	MAX_EVENTS = 1 << 16,
	BUILD_ID_BYTES = 20,
	MISC_BUILD_ID_SIZE = 1 << 15,
	EVENT_UPDATE_NAME = 2,
};

enum tool_record {
	HEADER_ATTR = 64,
	HEADER_TRACING_DATA = 66,
	HEADER_BUILD_ID = 67,
	AUXTRACE_INFO = 70,
	EVENT_UPDATE = 78,
	HEADER_FEATURE = 80,
	SIMPLEPERF_KERNEL_SYMBOL = 32769,
	SIMPLEPERF_EVENT_ID = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
};

void tk_perfdata_metadata_release(struct tk_perfdata_metadata *metadata)
{
	for (size_t i = 0; i < metadata->events.count; i++)
		free(metadata->events.items[i]);
	free(metadata->events.items);
	tk_map_release(&metadata->event_of_id);
	tk_map_release(&metadata->build_ids);
	tk_tracepoints_release(&metadata->tracepoints);
	tk_simpleperf_symbols_release(&metadata->symbols);
	tk_buffer_release(&metadata->kallsyms);
}

struct tokay_error *tk_perfdata_add_event(struct tk_perfdata_metadata *metadata,
					  struct tk_cursor attr, struct tk_cursor ids)
{
	if (attr.failed || tk_cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		return tk_error("an event's attributes are too short");
	if (metadata->events.count == MAX_EVENTS)
		return tk_error("there are more events than the limit of %d", MAX_EVENTS);
	struct tk_perfdata_event *event = TK_NEW(struct tk_perfdata_event, 1);
	memcpy(&event->attr, attr.at, TK_MIN(tk_cursor_left(&attr), sizeof event->attr));
	event->layout = (struct tk_perf_layout){
		.sample_type = event->attr.sample_type,
		.read_format = event->attr.read_format,
		.branch_sample_type = event->attr.branch_sample_type,
		.sample_regs_user = event->attr.sample_regs_user,
		.sample_id_all = event->attr.sample_id_all,
	};
	while (tk_cursor_left(&ids) >= 8)
		*tk_map_slot(&metadata->event_of_id, tk_cursor_u64(&ids)) =
			(uint32_t)metadata->events.count;
	TK_PUSH(metadata->events, event);
	return NULL;
}

// The records that perf makes up have the id 0.
struct tk_perfdata_event *tk_perfdata_event_of_id(const struct tk_perfdata_metadata *metadata,
						  uint64_t id)
{
	uint32_t row =
		id && metadata->events.count > 1 ? tk_map_get(&metadata->event_of_id, id) : 0;
	return row < metadata->events.count ? metadata->events.items[row] : NULL;
}

static const char *usual_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {"cycles",
					       "instructions",
					       "cache-references",
					       "cache-misses",
					       "branches",
					       "branch-misses",
					       "bus-cycles",
					       "stalled-cycles-frontend",
					       "stalled-cycles-backend",
					       "ref-cycles"};
	static const char *const software[] = {
		"cpu-clock",        "task-clock",       "page-faults",
		"context-switches", "cpu-migrations",   "minor-faults",
		"major-faults",     "alignment-faults", "emulation-faults"};
	// On a CPU with two kinds of core, the upper half tells which.
	if (attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config < TK_COUNT(hardware))
		return hardware[(uint32_t)attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < TK_COUNT(software))
		return software[attr->config];
	return NULL;
}

tk_string_id tk_perfdata_event_name(struct tk_perfdata_metadata *metadata,
				    struct tk_perfdata_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	if (event->name.i)
		return event->name;
	const struct tk_tracepoint *tracepoint = tk_tracepoint_of(&metadata->tracepoints, attr);
	if (tracepoint)
		return event->name = tracepoint->name;
	const char *usual = usual_name(attr);
	const char *mode = attr->exclude_kernel == attr->exclude_user ? ""
			   : attr->exclude_kernel                     ? ":u"
								      : ":k";
	TK_AUTO(free)
	char *name = usual ? tk_format("%s%s", usual, mode)
			   : tk_format("type-%u/config=0x%" PRIx64 "/", attr->type,
				       (uint64_t)attr->config);
	return event->name = tk_intern(metadata->profile, name);
}

// The text ends at the first zero byte, or with the cursor.
static tk_string_id intern_text(struct tk_profile *profile, struct tk_cursor text)
{
	size_t size = tk_cursor_left(&text);
	return tk_strings_intern(&profile->strings, size ? (const char *)text.at : "",
				 size ? strnlen((const char *)text.at, size) : 0);
}

static tk_string_id take_string(struct tk_profile *profile, struct tk_cursor *in)
{
	return intern_text(profile, tk_cursor_take(in, tk_cursor_u32(in)));
}

// Without a size, a short id is padded with zeros.
static void read_build_id(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	tk_cursor_u32(in);
	uint16_t misc = tk_cursor_u16(in);
	struct tk_cursor body =
		tk_cursor_take(in, tk_cursor_u16(in) - sizeof(struct perf_event_header));
	tk_cursor_u32(&body);
	const uint8_t *id = tk_cursor_bytes(&body, BUILD_ID_BYTES + 4);
	in->failed |= !id;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (!id || mode >= PERF_RECORD_MISC_GUEST_KERNEL)
		return;
	size_t size = BUILD_ID_BYTES;
	if (misc & MISC_BUILD_ID_SIZE)
		size = TK_MIN(size, (size_t)id[BUILD_ID_BYTES]);
	else
		while (size && !memcmp(id + size - 4, "\0\0\0", 4))
			size -= 4;
	TK_AUTO(free) char *text = tk_build_id_text(id, size);
	*tk_map_slot(&metadata->build_ids, intern_text(metadata->profile, body).i) =
		tk_intern(metadata->profile, text).i;
}

const char *tk_perfdata_build_id(const struct tk_perfdata_metadata *metadata, const char *path)
{
	tk_string_id key;
	uint32_t id = tk_strings_find(&metadata->profile->strings, path, &key)
			      ? tk_map_get(&metadata->build_ids, key.i)
			      : TK_NONE;
	return id == TK_NONE ? "" : tk_string(metadata->profile, (tk_string_id){id});
}

static void read_build_ids(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	while (tk_cursor_left(in) && !in->failed)
		read_build_id(metadata, in);
}

static void read_hostname(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	metadata->profile->host = take_string(metadata->profile, in);
}

static void read_release(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	metadata->kernel_release = take_string(metadata->profile, in);
}

static void read_arch(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	metadata->arch = take_string(metadata->profile, in);
}

static void read_command(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	struct tk_profile *profile = metadata->profile;
	TK_AUTO(buffer) struct tk_buffer line = {0};
	for (uint32_t count = tk_cursor_u32(in); count && !in->failed; count--)
		tk_buffer_printf(&line, "%s%s", line.size ? " " : "",
				 tk_string(profile, take_string(profile, in)));
	profile->command = tk_intern(profile, tk_buffer_string(&line));
}

static void read_event_names(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	uint32_t count = tk_cursor_u32(in), attr_size = tk_cursor_u32(in);
	for (uint32_t row = 0; row < count && !in->failed; row++) {
		tk_cursor_bytes(in, attr_size);
		uint64_t id_count = tk_cursor_u32(in);
		tk_string_id name = take_string(metadata->profile, in);
		struct tk_cursor ids = tk_cursor_take(in, 8 * id_count);
		uint32_t event =
			id_count ? tk_map_get(&metadata->event_of_id, tk_cursor_u64(&ids)) : row;
		if (event < metadata->events.count)
			metadata->events.items[event]->name = name;
	}
}

static void read_capabilities(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	struct tk_profile *profile = metadata->profile;
	for (uint32_t count = tk_cursor_u32(in); count && !in->failed; count--) {
		const char *key = tk_string(profile, take_string(profile, in));
		const char *value = tk_string(profile, take_string(profile, in));
		if (!strcmp(key, "branches"))
			metadata->lbr_depth = (uint32_t)strtoul(value, NULL, 10);
	}
}

static void read_clock(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	tk_cursor_u64(in); // The section's version, and the clock's id.
	uint64_t unix_ns = tk_cursor_u64(in), clock_ns = tk_cursor_u64(in);
	if (unix_ns >= clock_ns && unix_ns <= TK_MAX_TIME_NS)
		metadata->clock_origin_ns = (int64_t)(unix_ns - clock_ns);
}

// One line for each event, in order: "cpu-cycles,0,0".
static void read_simpleperf_names(struct tk_perfdata_metadata *metadata, const char *lines)
{
	for (size_t row = 0; *lines && row < metadata->events.count; row++) {
		metadata->events.items[row]->name = tk_strings_intern(&metadata->profile->strings,
								      lines, strcspn(lines, ",\n"));
		lines += strcspn(lines, "\n");
		lines += *lines == '\n';
	}
}

static void read_meta_info(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	while (tk_cursor_left(in) && !in->failed) {
		const char *key = tk_take_c_string(in), *value = tk_take_c_string(in);
		if (!strcmp(key, "trace_offcpu"))
			metadata->traces_off_cpu = !strcmp(value, "true");
		else if (!strcmp(key, "event_type_info"))
			read_simpleperf_names(metadata, value);
		else if (!strcmp(key, "product_props"))
			metadata->profile->host = tk_intern(metadata->profile, value);
	}
}

static void read_tracing_data(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	tk_tracepoints_read(&metadata->tracepoints, metadata->profile, in);
}

static void read_symbols(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	tk_simpleperf_symbols_read(&metadata->symbols, metadata->profile, in, false);
}

static void read_protobuf_symbols(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	tk_simpleperf_symbols_read(&metadata->symbols, metadata->profile, in, true);
}

static const struct {
	const char *name;
	void (*read)(struct tk_perfdata_metadata *metadata, struct tk_cursor *in);
} features[TK_FEATURE_COUNT] = {
	[TK_FEATURE_TRACING_DATA] = {"tracepoint formats", read_tracing_data},
	[TK_FEATURE_BUILD_ID] = {"build ids", read_build_ids},
	[TK_FEATURE_HOSTNAME] = {"the host's name", read_hostname},
	[TK_FEATURE_OSRELEASE] = {"the kernel's release", read_release},
	[TK_FEATURE_ARCH] = {"the architecture", read_arch},
	[TK_FEATURE_CMDLINE] = {"the command line", read_command},
	[TK_FEATURE_EVENT_DESC] = {"event names", read_event_names},
	[TK_FEATURE_CPU_PMU_CAPS] = {"the CPU's capabilities", read_capabilities},
	[TK_FEATURE_CLOCK_DATA] = {"the clock", read_clock},
	[TK_FEATURE_FILE] = {"symbols", read_symbols},
	[TK_FEATURE_META_INFO] = {"simpleperf's settings", read_meta_info},
	[TK_FEATURE_FILE2] = {"symbols", read_protobuf_symbols},
};

bool tk_perfdata_uses_feature(uint64_t feature)
{
	return feature < TK_FEATURE_COUNT && features[feature].read;
}

struct tokay_error *tk_perfdata_read_feature(struct tk_perfdata_metadata *metadata,
					     uint64_t feature, struct tk_cursor in)
{
	if (feature == TK_FEATURE_STAT)
		return tk_error("this is from `perf stat record`, which has counts but no samples; "
				"use `perf stat report`");
	if (feature == TK_FEATURE_DIR_FORMAT)
		return tk_error(
			"this is part of a folder from `perf record --threads`, which tokay does "
			"not read; convert it: perf script -i FOLDER | tokay top -");
	if (!tk_perfdata_uses_feature(feature) || !tk_cursor_left(&in))
		return NULL;
	features[feature].read(metadata, &in);
	return in.failed ? tk_error("the section of %s is malformed", features[feature].name)
			 : NULL;
}

static struct tokay_error *read_attr_record(struct tk_perfdata_metadata *metadata,
					    struct tk_cursor in)
{
	struct tk_cursor start = in;
	tk_cursor_u32(&start);
	uint32_t size = tk_cursor_u32(&start);
	struct tk_cursor attr = tk_cursor_take(&in, size ? size : PERF_ATTR_SIZE_VER0);
	return tk_perfdata_add_event(metadata, attr, in);
}

static void read_event_update(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	uint64_t kind = tk_cursor_u64(in);
	struct tk_perfdata_event *event = tk_perfdata_event_of_id(metadata, tk_cursor_u64(in));
	if (kind == EVENT_UPDATE_NAME && event && !in->failed)
		event->name = intern_text(metadata->profile, *in);
}

static void read_event_ids(struct tk_perfdata_metadata *metadata, struct tk_cursor *in)
{
	for (uint64_t count = tk_cursor_u64(in); count && !in->failed; count--) {
		uint64_t event = tk_cursor_u64(in);
		*tk_map_slot(&metadata->event_of_id, tk_cursor_u64(in)) =
			(uint32_t)TK_MIN(event, (uint64_t)TK_NONE);
	}
}

struct tokay_error *tk_perfdata_read_tool_record(struct tk_perfdata_metadata *metadata,
						 struct tk_cursor record)
{
	struct tk_cursor in = record;
	uint32_t type = (uint32_t)tk_cursor_u64(&in);
	switch (type) {
	case HEADER_ATTR:
		return read_attr_record(metadata, in);
	case HEADER_FEATURE: {
		uint64_t feature = tk_cursor_u64(&in);
		return tk_perfdata_read_feature(metadata, feature, in);
	}
	case HEADER_TRACING_DATA: // perf's has only a size. simpleperf's has the data too.
	case SIMPLEPERF_TRACING_DATA: {
		struct tk_cursor data = tk_cursor_take(&in, tk_cursor_u32(&in));
		return tk_perfdata_read_feature(metadata, TK_FEATURE_TRACING_DATA, data);
	}
	case SIMPLEPERF_KERNEL_SYMBOL: {
		struct tk_cursor text = tk_cursor_take(&in, tk_cursor_u32(&in));
		metadata->kallsyms.size = 0;
		tk_buffer_put(&metadata->kallsyms, text.at, tk_cursor_left(&text));
		break;
	}
	case HEADER_BUILD_ID:
		in = record;
		read_build_id(metadata, &in);
		break;
	case EVENT_UPDATE:
		read_event_update(metadata, &in);
		break;
	case SIMPLEPERF_EVENT_ID:
		read_event_ids(metadata, &in);
		break;
	case AUXTRACE_INFO:
		metadata->has_hardware_trace = true;
		break;
	default:
		break;
	}
	return in.failed ? tk_error("a record of type %u is too short", type) : NULL;
}

bool tk_perfdata_is_from_here(const struct tk_perfdata_metadata *metadata)
{
	const struct tk_profile *profile = metadata->profile;
	struct utsname here;
	return !uname(&here) &&
	       !strcmp(tk_string(profile, metadata->kernel_release), here.release) &&
	       (metadata->by_simpleperf ||
		!strcmp(tk_string(profile, profile->host), here.nodename));
}
