// Writes a Perfetto trace: a track for each process, thread and counter, slices for markers and
// states, and the stacks of running threads as perf samples.
#include <math.h>

#include "base/log.h"
#include "formats/export.h"
#include "formats/perfetto/export/writer.h"

enum {
	DEFAULT_INTERVAL_NS = 1000000,
// Past this many, and past twice the profile's own rows, each sample stands for more.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION // A fuzzer would spend its time on huge weights.
	MOST_SAMPLES = 1000,
#else
	MOST_SAMPLES = 2000000,
#endif
	// Each distinct stack is spelt out from its root.
	MOST_FRAMES = 200000000,
	// Above any real pid, whose limit on Linux is 2^22.
	FIRST_SPARE_ID = 1000000000,
};

struct exporter {
	struct tk_pf_writer writer;
	double per_sample;         // How much of the profile's value one of Perfetto's samples is.
	double period_ns;          // The time that it stands for; 0 if the value is not a time.
	struct tk_map owner_by_id; // For each pid and tid in use, its process; see claim_id().
	int32_t next_spare_id;
};

static void tk_auto_exporter(struct exporter *exporter)
{
	tk_pf_writer_release(&exporter->writer);
	tk_map_release(&exporter->owner_by_id);
}

// Perfetto's samples have no weights, so a heavy row becomes several, and light ones share one.
static struct tokay_error *choose_sample_size(struct exporter *exporter)
{
	const struct tk_profile *profile = exporter->writer.profile;
	const struct tk_value *value = &profile->values.items[profile->default_value];
	const char *unit = tk_string(profile, value->unit);
	double total = 0, rows = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			double amount = tk_sample_value(samples, row, profile->default_value);
			if (amount < 0)
				return tk_error("a Perfetto trace cannot hold negative weights");
			total += tk_sample_state(samples, row) == TK_RUNNING ? amount : 0;
		}
		rows += (double)samples->count;
	}

	bool is_count = !strcmp(unit, "samples") || !value->ns_per_unit;
	double interval_ns =
		profile->interval_ns ? (double)profile->interval_ns : DEFAULT_INTERVAL_NS;
	double natural = is_count ? 1 : interval_ns / value->ns_per_unit;
	exporter->per_sample = fmax(natural, total / fmax(MOST_SAMPLES, 2 * rows));
	exporter->period_ns =
		fmin(exporter->per_sample * value->ns_per_unit, (double)TK_MAX_TIME_NS);
	if (exporter->per_sample > natural)
		tk_log(TK_LOG_WARNING,
		       "Perfetto's samples have no weights, so each stands for %g %s",
		       exporter->per_sample, unit);
	return NULL;
}

static struct tokay_error *check_size(const struct tk_profile *profile)
{
	TK_AUTO(free) uint32_t *depths = TK_NEW(uint32_t, profile->stacks.count);
	for (uint32_t row = 0; row < profile->stacks.count; row++) {
		uint32_t parent = profile->stacks.parent[row].i;
		depths[row] = parent == TK_NONE ? 1 : depths[parent] + 1;
	}
	uint64_t frames = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			if (samples->stack[row].i == TK_NONE)
				continue;
			frames += depths[samples->stack[row].i];
			depths[samples->stack[row].i] = 0;
		}
	}
	return frames <= MOST_FRAMES
		       ? NULL
		       : tk_error("the distinct stacks have more than %d frames in all, which is "
				  "the "
				  "limit for a Perfetto trace; try --collapse-cycles or --range",
				  MOST_FRAMES);
}

static int64_t earliest_ns(const struct tk_profile *profile)
{
	int64_t time_ns = 0;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_thread *thread = &profile->threads.items[i];
		if (thread->samples.count)
			time_ns = TK_MIN(time_ns, thread->samples.start_ns[0]);
		if (thread->markers.count)
			time_ns = TK_MIN(time_ns, thread->markers.items[0].start_ns);
	}
	for (size_t i = 0; i < profile->counters.count; i++)
		if (profile->counters.items[i].points.count)
			time_ns =
				TK_MIN(time_ns, profile->counters.items[i].points.items[0].time_ns);
	return time_ns;
}

static void put_clock(struct tk_buffer *snapshot, unsigned id, uint64_t time_ns)
{
	TK_AUTO(buffer) struct tk_buffer clock = {0};
	tk_proto_put_varint(&clock, TK_PF_CLOCK_ID, id);
	tk_proto_put_varint(&clock, TK_PF_CLOCK_TIME, time_ns);
	tk_proto_put_message(snapshot, TK_PF_SNAPSHOT_CLOCK, &clock);
}

// The first packet starts the sequence, and says what the samples measure and when the trace began.
static void put_header(struct exporter *exporter)
{
	struct tk_pf_writer *writer = &exporter->writer;
	const struct tk_profile *profile = writer->profile;
	TK_AUTO(buffer) struct tk_buffer inner = {0}, outer = {0};
	if (exporter->period_ns >= 1) {
		tk_proto_put_varint(&inner, TK_PF_TIMEBASE_COUNTER, TK_PF_CPU_CLOCK);
		tk_proto_put_varint(&inner, TK_PF_TIMEBASE_PERIOD,
				    (uint64_t)llround(exporter->period_ns));
	} else {
		tk_proto_put_message(&inner, TK_PF_TIMEBASE_RAW, &outer);
		tk_proto_put_text(
			&inner, TK_PF_TIMEBASE_NAME,
			tk_string(profile, profile->values.items[profile->default_value].name));
		tk_proto_put_varint(&inner, TK_PF_TIMEBASE_PERIOD,
				    (uint64_t)llround(fmin(exporter->per_sample, 0x1p62)));
	}
	tk_proto_put_message(&outer, TK_PF_PERF_DEFAULTS_TIMEBASE, &inner);
	tk_proto_put_message(&inner, TK_PF_DEFAULTS_PERF_SAMPLE, &outer);
	tk_proto_put_message(&writer->packet, TK_PF_PACKET_DEFAULTS, &inner);
	tk_proto_put_varint(&writer->packet, TK_PF_PACKET_FLAGS, TK_PF_FLAG_CLEARED);

	put_clock(&outer, TK_PF_BOOTTIME, (uint64_t)writer->shift_ns);
	if (profile->start_unix_ns > 0)
		put_clock(&outer, TK_PF_REALTIME, (uint64_t)profile->start_unix_ns);
	tk_proto_put_message(&writer->packet, TK_PF_PACKET_CLOCK_SNAPSHOT, &outer);
	tk_pf_end_packet(writer, TK_NO_TIME);
}

// In Perfetto, pids and tids are one range of distinct positive numbers, except that a main thread
// has its process's. An id that is missing or taken, as in a merged profile, gets a spare one.
static int32_t claim_id(struct exporter *exporter, int64_t id, uint32_t process, bool for_thread)
{
	enum {
		TAKEN_BY_THREAD = TK_NONE - 1
	};
	for (;; id = exporter->next_spare_id++) {
		if (id <= 0 || id > INT32_MAX)
			continue;
		uint32_t *owner = tk_map_slot(&exporter->owner_by_id, (uint64_t)id);
		if (*owner == TK_NONE || (for_thread && *owner == process)) {
			*owner = for_thread ? TAKEN_BY_THREAD : process;
			return (int32_t)id;
		}
	}
}

struct out_process {
	int32_t pid;
	uint64_t track;
};

static struct out_process put_process(struct exporter *exporter, uint32_t index)
{
	const struct tk_profile *profile = exporter->writer.profile;
	const struct tk_process *process = &profile->processes.items[index];
	int32_t pid = claim_id(exporter, process->pid, index, false);
	TK_AUTO(buffer) struct tk_buffer fields = {0}, descriptor = {0};
	tk_proto_put_varint(&fields, TK_PF_PROCESS_PID, (uint64_t)pid);
	tk_proto_put_text(&fields, TK_PF_PROCESS_NAME, tk_string(profile, process->name));
	if (process->command.i)
		tk_proto_put_text(&fields, TK_PF_PROCESS_COMMAND,
				  tk_string(profile, process->command));
	tk_proto_put_message(&descriptor, TK_PF_TRACK_PROCESS, &fields);
	return (struct out_process){pid, tk_pf_put_track(&exporter->writer, 0, NULL, &descriptor)};
}

static void put_sample(struct exporter *exporter, const struct tk_pf_out_thread *thread,
		       tk_stack_id stack, int64_t time_ns)
{
	struct tk_pf_writer *writer = &exporter->writer;
	struct tk_buffer *sample = &writer->event;
	tk_proto_put_varint(sample, TK_PF_PERF_PID, (uint64_t)thread->pid);
	tk_proto_put_varint(sample, TK_PF_PERF_TID, (uint64_t)thread->tid);
	tk_proto_put_varint(sample, TK_PF_PERF_CALLSTACK, tk_pf_define_stack(writer, stack));
	tk_proto_put_message(&writer->packet, TK_PF_PACKET_PERF_SAMPLE, sample);
	tk_pf_end_packet(writer, time_ns);
}

// A row's samples are spread over its duration. In a profile without times they follow each other.
static void put_samples(struct exporter *exporter, const struct tk_pf_out_thread *thread)
{
	const struct tk_profile *profile = exporter->writer.profile;
	const struct tk_samples *samples = &thread->thread->samples;
	double step_ns = exporter->period_ns ? fmin(exporter->period_ns, 1e9) : DEFAULT_INTERVAL_NS;
	double remainder = 0.5; // What rounding to whole samples has left over.
	int64_t written = 0;
	for (size_t row = 0; row < samples->count; row++) {
		struct tk_sample sample = tk_sample_at(samples, row);
		if (sample.state != TK_RUNNING || sample.stack.i == TK_NONE)
			continue;
		remainder += tk_sample_value(samples, row, profile->default_value) /
			     exporter->per_sample;
		int64_t count = (int64_t)remainder;
		remainder -= (double)count;
		for (int64_t i = 0; i < count; i++, written++) {
			double offset_ns = profile->timeless ? (double)written * step_ns
							     : (double)sample.duration_ns *
								       (double)i / (double)count;
			put_sample(exporter, thread, sample.stack,
				   sample.start_ns + (int64_t)offset_ns);
		}
	}
}

static void put_thread(struct exporter *exporter, const struct tk_thread *thread,
		       struct out_process process)
{
	struct tk_pf_writer *writer = &exporter->writer;
	bool lacks_tid = thread->tid <= 0;
	struct tk_pf_out_thread out = {
		thread, process.pid,
		claim_id(exporter, lacks_tid ? process.pid : thread->tid, thread->process, true)};
	TK_AUTO(buffer) struct tk_buffer fields = {0}, descriptor = {0};
	tk_proto_put_varint(&fields, TK_PF_THREAD_PID, (uint64_t)out.pid);
	tk_proto_put_varint(&fields, TK_PF_THREAD_TID, (uint64_t)out.tid);
	tk_proto_put_text(&fields, TK_PF_THREAD_NAME, tk_string(writer->profile, thread->name));
	tk_proto_put_message(&descriptor, TK_PF_TRACK_THREAD, &fields);
	out.track = tk_pf_put_track(writer, process.track, NULL, &descriptor);
	tk_pf_put_states(writer, &out);
	tk_pf_put_markers(writer, &out);
	put_samples(exporter, &out);
}

static void put_counter(struct tk_pf_writer *writer, const struct tk_counter *counter,
			struct out_process process)
{
	const char *unit = tk_string(writer->profile, counter->unit);
	TK_AUTO(buffer) struct tk_buffer fields = {0}, descriptor = {0};
	unsigned known = !strcmp(unit, "bytes")         ? TK_PF_UNIT_BYTES
			 : !strcmp(unit, "nanoseconds") ? TK_PF_UNIT_NS
			 : !strcmp(unit, "count")       ? TK_PF_UNIT_COUNT
							: 0;
	if (known)
		tk_proto_put_varint(&fields, TK_PF_COUNTER_UNIT, known);
	else
		tk_proto_put_text(&fields, TK_PF_COUNTER_UNIT_NAME, unit);
	tk_proto_put_message(&descriptor, TK_PF_TRACK_COUNTER, &fields);
	uint64_t track = tk_pf_put_track(writer, process.track,
					 tk_string(writer->profile, counter->name), &descriptor);
	for (size_t i = 0; i < counter->points.count; i++) {
		struct tk_counter_point point = counter->points.items[i];
		tk_proto_put_double(&writer->event, TK_PF_EVENT_DOUBLE_COUNTER, point.value);
		tk_pf_end_event(writer, track, TK_PF_TYPE_COUNTER, point.time_ns);
	}
}

static struct tokay_error *write_perfetto(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_AUTO(exporter)
	struct exporter exporter = {.writer = {profile, out, -earliest_ns(profile)},
				    .next_spare_id = FIRST_SPARE_ID};
	TK_TRY(check_size(profile));
	TK_TRY(choose_sample_size(&exporter));
	put_header(&exporter);

	TK_AUTO(free)
	struct out_process *processes = TK_NEW(struct out_process, profile->processes.count);
	for (uint32_t i = 0; i < profile->processes.count; i++)
		processes[i] = put_process(&exporter, i);
	for (size_t i = 0; i < profile->threads.count; i++)
		put_thread(&exporter, &profile->threads.items[i],
			   processes[profile->threads.items[i].process]);
	for (size_t i = 0; i < profile->counters.count; i++)
		put_counter(&exporter.writer, &profile->counters.items[i],
			    processes[profile->counters.items[i].process]);
	return NULL;
}

const struct tk_exporter tk_export_perfetto = {
	.name = "perfetto",
	.summary = "A trace, for ui.perfetto.dev and its SQL",
	.suffix = ".pftrace",
	.keeps_states = true,
	.marks_waits = true,
	.binary = true,
	.write = write_perfetto,
};
