// Reads what Perfetto's probes take from the kernel: ftrace's events, among which are the slices
// and counters that Android's atrace writes, and each process's use of memory.
#include "base/hash.h"
#include "formats/input/scan.h"
#include "formats/perfetto/trace.h"

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST = 3,
	BUNDLE_COMPACT_SCHED = 4,
	BUNDLE_CLOCK = 5,
	FTRACE_CLOCK_MONO_RAW = 4,

	EVENT_TIME = 1,
	EVENT_TID = 2,
	EVENT_PRINT = 3,
	EVENT_SWITCH = 4,
	EVENT_FREQUENCY = 11,
	EVENT_WAKEUP = 17,
	EVENT_WAKING = 20,
	EVENT_WAKEUP_NEW = 114,

	PRINT_TEXT = 2,
	FREQUENCY_KHZ = 1,
	FREQUENCY_CPU = 2,

	STATS_PROCESS = 1,
	STATS_PID = 1,
};

// By their field numbers, with the names that Perfetto gives them. Each is in KiB.
static const char *const memory_counters[] = {
	[2] = "mem.virt",     [3] = "mem.rss",       [4] = "mem.rss.anon",
	[5] = "mem.rss.file", [6] = "mem.rss.shmem", [7] = "mem.swap",
};

// An atrace event has its process's pid, but an old end has none.
static uint32_t thread_of(struct tk_pf_trace *trace, uint32_t tid, uint64_t written_pid)
{
	uint32_t *pid = tk_map_slot(&trace->pid_by_tid, tid);
	if (*pid == TK_NONE && written_pid)
		*pid = (uint32_t)written_pid;
	return tk_pf_thread(trace, (int32_t)(*pid == TK_NONE ? tid : *pid), (int32_t)tid);
}

static void add_atrace_counter(struct tk_pf_trace *trace, int32_t pid, struct tk_slice rest,
			       int64_t time_ns)
{
	tk_string_id name = tk_import_slice(trace->profile, tk_slice_take_until(&rest, '|'));
	TK_AUTO(free) char *number = tk_strndup(rest.start, tk_slice_length(rest));
	char *end;
	double value = strtod(number, &end);
	tk_pf_count(trace, pid, tk_string(trace->profile, name), "count",
		    (struct tk_counter_point){time_ns, end > number ? value : NAN});
}

// "S|PID|NAME|COOKIE" and its end F meet by name and cookie. "G|PID|TRACK|NAME|COOKIE" and its end
// "H|PID|TRACK|COOKIE" meet by track and cookie. "N|PID|TRACK|NAME" is an instant.
static void place_async(struct tk_pf_trace *trace, char kind, int32_t pid, struct tk_slice rest,
			struct tk_logged_marker *logged)
{
	struct tk_profile *profile = trace->profile;
	struct tk_slice cookie = {rest.end, rest.end};
	if (kind != 'N')
		tk_slice_split_last(&rest, "|", &cookie);
	tk_string_id track = {0};
	if (strchr("GHN", kind))
		track = tk_import_slice(profile, tk_slice_take_until(&rest, '|'));
	logged->marker.name = tk_import_slice(profile, rest);
	logged->thread = tk_pf_named_thread(trace, pid, track);
	logged->key = tk_hash_add(tk_hash_pair(logged->thread, track.i ? 0 : logged->marker.name.i),
				  tk_hash_bytes(cookie.start, tk_slice_length(cookie))) |
		      1;
}

// "B|PID|NAME" and "E|PID" nest on the thread, "I|PID|NAME" is an instant, and "C|PID|NAME|VALUE" a
// counter's point. Any other text is not atrace's.
static bool read_atrace(struct tk_pf_trace *trace, uint32_t tid, int64_t time_ns,
			struct tk_cursor text)
{
	struct tk_slice rest = {(const char *)text.at, (const char *)text.end};
	while (!tk_slice_is_empty(rest) && (rest.end[-1] == '\n' || !rest.end[-1]))
		rest.end--;
	struct tk_slice kind_text = tk_slice_take_until(&rest, '|');
	uint64_t pid = 0;
	if (tk_slice_length(kind_text) != 1 || !*kind_text.start ||
	    !strchr("BEICSFGHN", *kind_text.start))
		return false;
	char kind = *kind_text.start;
	if (!tk_slice_to_number(tk_slice_take_until(&rest, '|'), &pid) && kind != 'E')
		return false;
	if (kind == 'C') {
		add_atrace_counter(trace, (int32_t)pid, rest, time_ns);
		return true;
	}

	struct tk_logged_marker logged = {
		.marker = {time_ns, TK_NO_TIME, .stack = TK_NO_STACK, .category = TK_NO_CATEGORY},
		.phase = strchr("BSG", kind)   ? TK_PHASE_START
			 : strchr("EFH", kind) ? TK_PHASE_END
					       : TK_PHASE_INSTANT,
	};
	if (strchr("BEI", kind)) {
		logged.marker.name = tk_import_slice(trace->profile, rest);
		logged.thread = thread_of(trace, tid, pid);
		logged.key = tk_hash_pair(tid, 2) | 1;
	} else {
		place_async(trace, kind, (int32_t)pid, rest, &logged);
	}
	if (strchr("SF", kind) && time_ns != TK_NO_TIME)
		TK_PUSH(trace->async_markers, (uint32_t)trace->log.markers.count);
	tk_pf_log_marker(trace, logged, trace->log.fields.count);
	return true;
}

static int compare_halves(const void *a, const void *b, void *markers)
{
	const struct tk_logged_marker *x =
		(struct tk_logged_marker *)markers + *(const uint32_t *)a;
	const struct tk_logged_marker *y =
		(struct tk_logged_marker *)markers + *(const uint32_t *)b;
	// A half has its one time in either place, and TK_NO_TIME in the other.
	int64_t x_ns = TK_MAX(x->marker.start_ns, x->marker.end_ns);
	int64_t y_ns = TK_MAX(y->marker.start_ns, y->marker.end_ns);
	if (x->key != y->key)
		return x->key < y->key ? -1 : 1;
	return x_ns != y_ns ? (x_ns > y_ns) - (x_ns < y_ns) : (x > y) - (x < y);
}

// Android may start a slice again while it is open, and then ends it only once.
void tk_pf_drop_repeated_starts(struct tk_pf_trace *trace)
{
	struct tk_logged_marker *markers = trace->log.markers.items;
	uint32_t *rows = trace->async_markers.items;
	if (!rows)
		return;
	qsort_r(rows, trace->async_markers.count, sizeof *rows, compare_halves, markers);
	TK_AUTO(free) bool *repeated = TK_NEW(bool, trace->log.markers.count);
	for (size_t i = 1; i < trace->async_markers.count; i++) {
		const struct tk_logged_marker *last = &markers[rows[i - 1]],
					      *next = &markers[rows[i]];
		repeated[rows[i]] = last->key == next->key && last->phase == TK_PHASE_START &&
				    next->phase == TK_PHASE_START;
	}
	size_t kept = 0;
	for (size_t row = 0; row < trace->log.markers.count; row++)
		if (!repeated[row])
			markers[kept++] = markers[row];
	trace->log.markers.count = kept;
}

static void read_event(struct tk_pf_trace *trace, uint32_t cpu, uint64_t clock,
		       struct tk_cursor message)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(message, &trace->fault);
	int64_t time_ns = tk_pf_clocks_convert(&trace->clocks, 0, clock, numbers.of[EVENT_TIME]);
	TK_PROTO_EACH(field, message, &trace->fault) {
		if (field.number == EVENT_PRINT &&
		    read_atrace(trace, (uint32_t)numbers.of[EVENT_TID], time_ns,
				tk_pf_get(trace, field.bytes, PRINT_TEXT).bytes))
			continue;
		if (field.number == EVENT_FREQUENCY) {
			struct tk_proto_numbers step =
				tk_proto_numbers_in(field.bytes, &trace->fault);
			TK_AUTO(free)
			char *name = tk_format("cpufreq %u", (unsigned)step.of[FREQUENCY_CPU]);
			tk_pf_count(
				trace, 0, name, "kHz",
				(struct tk_counter_point){time_ns, (double)step.of[FREQUENCY_KHZ]});
			continue;
		}
		if (field.number == EVENT_SWITCH)
			tk_pf_read_switch(trace, cpu, time_ns, field.bytes);
		else if (field.number == EVENT_WAKING || field.number == EVENT_WAKEUP ||
			 field.number == EVENT_WAKEUP_NEW)
			tk_pf_read_wake_up(trace, time_ns, field.bytes);
		else
			trace->has_other_ftrace_events |= field.delimited;
	}
}

void tk_pf_read_ftrace(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	struct tk_proto_numbers bundle = tk_proto_numbers_in(packet->data, &trace->fault);
	uint32_t cpu = (uint32_t)bundle.of[BUNDLE_CPU];
	if (bundle.of[BUNDLE_LOST]) {
		tk_profile_warn(trace->profile, "the kernel lost some of ftrace's events");
		tk_pf_note_lost_events(trace, cpu);
	}
	uint64_t clock = bundle.of[BUNDLE_CLOCK] == FTRACE_CLOCK_MONO_RAW ? TK_PF_MONOTONIC_RAW
									  : TK_PF_BOOTTIME;
	TK_PROTO_EACH(field, packet->data, &trace->fault) {
		if (field.number == BUNDLE_EVENT)
			read_event(trace, cpu, clock, field.bytes);
		else if (field.number == BUNDLE_COMPACT_SCHED)
			tk_pf_read_compact_sched(trace, cpu, clock, field.bytes);
	}
}

void tk_pf_read_process_stats(struct tk_pf_trace *trace, const struct tk_pf_packet *packet)
{
	TK_PROTO_EACH(process, packet->data, &trace->fault) {
		if (process.number != STATS_PROCESS)
			continue;
		int32_t pid = (int32_t)tk_pf_get(trace, process.bytes, STATS_PID).value;
		TK_PROTO_EACH(field, process.bytes, &trace->fault)
			if (field.number < TK_COUNT(memory_counters) &&
			    memory_counters[field.number])
				tk_pf_count(trace, pid, memory_counters[field.number], "bytes",
					    (struct tk_counter_point){packet->time_ns,
								      (double)field.value * 1024});
	}
}
