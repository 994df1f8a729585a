// Reads the trace that `simpleperf report-sample --protobuf` writes, as Android Studio saves it.
//
// After a short header come records of cmd_report_sample.proto, each after its size, and then the
// size 0. Files, symbols and threads follow the samples that refer to them, so they are read first,
// in a pass of their own.

#include "base/glob.h"
#include "base/text.h"
#include "formats/android/java.h"
#include "formats/android/waits.h"
#include "formats/importer.h"
#include "formats/perf/events.h"
#include "formats/protobuf/proto.h"
#include "formats/timeline/origin.h"
#include "profile/naming.h"

#define MAGIC "SIMPLEPERF"
#define SWITCH_EVENT "sched:sched_switch"

enum {
	VERSION = 1,

	RECORD_SAMPLE = 1,
	RECORD_LOST = 2,
	RECORD_FILE = 3,
	RECORD_THREAD = 4,
	RECORD_META = 5,
	RECORD_SWITCH = 6,

	SAMPLE_TIME = 1,
	SAMPLE_TID = 2,
	SAMPLE_FRAME = 3,
	SAMPLE_EVENT_COUNT = 4,
	SAMPLE_EVENT = 5,
	SAMPLE_UNWINDING = 6,
	UNWINDING_ERROR = 3,

	FRAME_ADDRESS = 1,
	FRAME_FILE = 2,
	FRAME_SYMBOL = 3,
	FRAME_KIND = 4,
	KIND_INTERPRETED = 1,
	KIND_JIT = 2,

	LOST_COUNT = 2,

	FILE_ID = 1,
	FILE_PATH = 2,
	FILE_SYMBOL = 3,

	THREAD_TID = 1,
	THREAD_PID = 2,
	THREAD_NAME = 3,

	META_EVENT = 1,
	META_PACKAGE = 2,
	META_OFF_CPU = 6,

	SWITCH_ON = 1,
	SWITCH_TIME = 2,
	SWITCH_TID = 3,

	// The first value of a trace with off-CPU time.
	VALUE_TIME = 0,
};

struct file {
	tk_library_id library;
	bool holds_java;
	size_t first_symbol;
	size_t symbol_count;
};

struct reader {
	struct tk_profile *profile;
	struct tk_proto_fault fault;
	bool off_cpu;
	TK_ARRAY(tk_string_id) event_names;
	struct tk_map file_by_id;
	TK_ARRAY(struct file) files;
	TK_ARRAY(tk_string_id) symbols;
	struct tk_map process_by_pid;
	struct tk_map thread_by_tid;

	TK_ARRAY(tk_frame_id) stack;  // Innermost first.
	struct tk_perf_events events; // Without off-CPU time.
	struct tk_map open_waits;     // A thread's row of samples, until it runs again.
	struct tk_android_waits waits;
	double running_ns;
	double running_samples;
};

static void tk_auto_reader(struct reader *reader)
{
	free(reader->event_names.items);
	tk_map_release(&reader->file_by_id);
	free(reader->files.items);
	free(reader->symbols.items);
	tk_map_release(&reader->process_by_pid);
	tk_map_release(&reader->thread_by_tid);
	free(reader->stack.items);
	free(reader->events.samples.items);
	tk_map_release(&reader->open_waits);
	tk_android_waits_release(&reader->waits);
}

static tk_string_id text_of(struct reader *reader, struct tk_cursor text)
{
	return tk_strings_intern(&reader->profile->strings, (const char *)text.at,
				 tk_cursor_left(&text));
}

static void read_file(struct reader *reader, struct tk_cursor message)
{
	struct tk_profile *profile = reader->profile;
	struct tk_library library = {0};
	struct file file = {.first_symbol = reader->symbols.count};
	TK_PROTO_EACH(field, message, &reader->fault) {
		if (field.number == FILE_PATH)
			library.path = text_of(reader, field.bytes);
		else if (field.number == FILE_SYMBOL)
			TK_PUSH(reader->symbols, text_of(reader, field.bytes));
	}
	library.name = tk_intern(profile, tk_base_name(tk_string(profile, library.path)));
	file.library = tk_libraries_intern(&profile->libraries, library);
	file.holds_java = tk_android_holds_java(tk_string(profile, library.path));
	file.symbol_count = reader->symbols.count - file.first_symbol;
	*tk_map_slot(&reader->file_by_id,
		     tk_proto_numbers_in(message, &reader->fault).of[FILE_ID]) =
		(uint32_t)reader->files.count;
	TK_PUSH(reader->files, file);
}

static uint32_t thread_of(struct reader *reader, uint32_t pid, uint32_t tid)
{
	uint32_t *thread = tk_map_slot(&reader->thread_by_tid, tid);
	if (*thread != TK_NONE)
		return *thread;
	uint32_t *process = tk_map_slot(&reader->process_by_pid, pid);
	if (*process == TK_NONE)
		*process = tk_profile_add_process(reader->profile, pid, "");
	*thread = tk_profile_add_thread(reader->profile, *process, tid, "(unnamed)");
	reader->profile->threads.items[*thread].main = pid == tid;
	return *thread;
}

static void read_thread(struct reader *reader, struct tk_cursor message)
{
	struct tk_profile *profile = reader->profile;
	struct tk_proto_numbers ids = tk_proto_numbers_in(message, &reader->fault);
	uint32_t index =
		thread_of(reader, (uint32_t)ids.of[THREAD_PID], (uint32_t)ids.of[THREAD_TID]);
	struct tk_thread *thread = &profile->threads.items[index];
	thread->name = text_of(reader, tk_proto_get(message, THREAD_NAME, &reader->fault).bytes);
	if (thread->main)
		profile->processes.items[thread->process].name = thread->name;
}

static void read_meta(struct reader *reader, struct tk_cursor message)
{
	TK_PROTO_EACH(field, message, &reader->fault) {
		if (field.number == META_EVENT)
			TK_PUSH(reader->event_names, text_of(reader, field.bytes));
		else if (field.number == META_PACKAGE)
			reader->profile->command = text_of(reader, field.bytes);
		else if (field.number == META_OFF_CPU)
			reader->off_cpu = field.value;
	}
}

static void read_tables(struct reader *reader, const struct tk_proto_field *record)
{
	if (record->number == RECORD_FILE)
		read_file(reader, record->bytes);
	else if (record->number == RECORD_THREAD)
		read_thread(reader, record->bytes);
	else if (record->number == RECORD_META)
		read_meta(reader, record->bytes);
	else if (record->number == RECORD_LOST)
		reader->profile->quality.lost =
			tk_proto_numbers_in(record->bytes, &reader->fault).of[LOST_COUNT];
}

static tk_frame_id frame_of(struct reader *reader, struct tk_cursor message)
{
	struct tk_profile *profile = reader->profile;
	struct tk_proto_numbers entry = tk_proto_numbers_in(message, &reader->fault);
	uint32_t row = tk_map_get(&reader->file_by_id, entry.of[FRAME_FILE]);
	struct file file = row == TK_NONE ? (struct file){TK_NO_LIBRARY} : reader->files.items[row];
	int32_t symbol = (int32_t)entry.of[FRAME_SYMBOL];
	bool named = symbol >= 0 && (size_t)symbol < file.symbol_count;
	if (!profile->incomplete && (row == TK_NONE || (symbol >= 0 && !named)))
		tk_proto_fail(&reader->fault, message, "a frame has an unknown file or symbol");

	struct tk_func func = {.library = file.library};
	if (named)
		func.name = reader->symbols.items[file.first_symbol + (size_t)symbol];
	if (named && (file.holds_java || entry.of[FRAME_KIND] == KIND_INTERPRETED ||
		      entry.of[FRAME_KIND] == KIND_JIT))
		return tk_android_java_frame(profile, func.name);
	struct tk_frame frame = tk_frame_at(file.library, entry.of[FRAME_ADDRESS]);
	frame.func = named ? tk_funcs_intern(&profile->funcs, func)
			   : tk_profile_unnamed_func(profile, file.library, frame.address);
	return tk_frames_intern(&profile->frames, frame);
}

static tk_stack_id stack_of(struct reader *reader, struct tk_cursor sample)
{
	struct tk_profile *profile = reader->profile;
	bool truncated = false;
	TK_PROTO_EACH(field, sample, &reader->fault) {
		if (field.number == SAMPLE_FRAME)
			TK_PUSH(reader->stack, frame_of(reader, field.bytes));
		else if (field.number == SAMPLE_UNWINDING)
			truncated = tk_proto_numbers_in(field.bytes, &reader->fault)
					    .of[UNWINDING_ERROR];
	}
	if (truncated || !reader->stack.count)
		TK_PUSH(reader->stack, tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
	tk_stack_id stack = TK_NO_STACK;
	while (reader->stack.count)
		stack = tk_stacks_intern(&profile->stacks, stack,
					 reader->stack.items[--reader->stack.count]);
	return stack;
}

static void end_wait(struct reader *reader, uint32_t thread, int64_t time_ns)
{
	uint32_t *row = tk_map_slot(&reader->open_waits, thread);
	if (*row == TK_NONE)
		return;
	struct tk_samples *samples = &reader->profile->threads.items[thread].samples;
	int64_t duration_ns = TK_MAX(time_ns - samples->start_ns[*row], (int64_t)0);
	tk_samples_set_duration(samples, *row, duration_ns);
	tk_samples_set_value(samples, *row, VALUE_TIME, (double)duration_ns);
	*row = TK_NONE;
}

// A sample of the switch event has the stack in which the thread left the CPU. As in simpleperf's
// own reports, the wait lasts until the thread is next seen, and weighs nothing if it never is.
static void add_timed_sample(struct reader *reader, uint32_t thread, struct tk_sample sample,
			     tk_string_id event, double count)
{
	struct tk_profile *profile = reader->profile;
	struct tk_samples *samples = &profile->threads.items[thread].samples;
	bool waits = !strcmp(tk_string(profile, event), SWITCH_EVENT);
	end_wait(reader, thread, sample.start_ns);
	if (waits)
		sample.state = tk_android_wait_state(&reader->waits, profile, sample.stack);
	size_t row = tk_samples_add(samples, sample);
	tk_samples_set_value(samples, row, VALUE_TIME, waits ? 0 : count);
	if (waits) {
		*tk_map_slot(&reader->open_waits, thread) = (uint32_t)row;
	} else {
		reader->running_ns += count;
		reader->running_samples++;
	}
}

static int64_t time_of(struct reader *reader, struct tk_cursor message, uint64_t time_ns)
{
	if (time_ns > TK_MAX_TIME_NS)
		tk_proto_fail(&reader->fault, message, "a record's time is out of range");
	return time_ns > TK_MAX_TIME_NS ? 0 : (int64_t)time_ns;
}

static void read_sample(struct reader *reader, struct tk_cursor message)
{
	struct tk_proto_numbers numbers = tk_proto_numbers_in(message, &reader->fault);
	tk_string_id event = {0};
	if (numbers.of[SAMPLE_EVENT] < reader->event_names.count)
		event = reader->event_names.items[numbers.of[SAMPLE_EVENT]];
	else if (numbers.of[SAMPLE_EVENT])
		tk_proto_fail(&reader->fault, message, "a sample has an unknown event");
	uint32_t thread = thread_of(reader, 0, (uint32_t)numbers.of[SAMPLE_TID]);
	struct tk_sample sample = {.start_ns = time_of(reader, message, numbers.of[SAMPLE_TIME]),
				   .stack = stack_of(reader, message)};
	double count = (double)numbers.of[SAMPLE_EVENT_COUNT];
	if (reader->off_cpu)
		add_timed_sample(reader, thread, sample, event, count);
	else if (tk_perf_events_add(&reader->events, event, thread, count))
		tk_samples_add(&reader->profile->threads.items[thread].samples, sample);
	else
		tk_proto_fail(&reader->fault, message, "the trace has more events than the limit");
}

static void read_events(struct reader *reader, const struct tk_proto_field *record)
{
	if (record->number == RECORD_SAMPLE) {
		read_sample(reader, record->bytes);
	} else if (record->number == RECORD_SWITCH) {
		struct tk_proto_numbers numbers =
			tk_proto_numbers_in(record->bytes, &reader->fault);
		uint32_t thread = tk_map_get(&reader->thread_by_tid, numbers.of[SWITCH_TID]);
		if (numbers.of[SWITCH_ON] && thread != TK_NONE)
			end_wait(reader, thread,
				 time_of(reader, record->bytes, numbers.of[SWITCH_TIME]));
	}
}

// Leaves `in` failed if the file ends before the size 0.
static struct tokay_error *run_pass(struct reader *reader, struct tk_cursor *in,
				    void (*read)(struct reader *, const struct tk_proto_field *))
{
	for (uint32_t size; (size = tk_cursor_u32(in));) {
		struct tk_cursor record = tk_cursor_take(in, size);
		if (in->failed)
			break;
		TK_PROTO_EACH(field, record, &reader->fault)
			read(reader, &field);
		TK_TRY(tk_proto_error(&reader->fault));
	}
	return NULL;
}

// Time on and off the CPU can only be added if the one event that was sampled is a clock.
static bool is_timed(const struct reader *reader)
{
	for (size_t i = 0; i < reader->event_names.count; i++) {
		const char *name = tk_string(reader->profile, reader->event_names.items[i]);
		if (i ? strcmp(name, SWITCH_EVENT) != 0 : !tk_glob_matches("*-clock*", name))
			return false;
	}
	return reader->event_names.count;
}

static void add_values(struct reader *reader)
{
	struct tk_profile *profile = reader->profile;
	if (!reader->off_cpu) {
		tk_perf_events_finish(&reader->events, profile);
		return;
	}
	tk_profile_add_value(profile, "time", "nanoseconds", 1);
	tk_profile_add_value(profile, "samples", "samples", 0);
	if (reader->running_samples)
		profile->interval_ns =
			tk_import_ns(reader->running_ns / reader->running_samples, 1);
}

static struct tokay_error *read_simpleperf(struct tk_input *input, struct tk_profile *profile)
{
	struct tk_cursor in;
	TK_TRY(tk_input_whole(input, &in));
	tk_cursor_bytes(&in, strlen(MAGIC));
	unsigned version = tk_cursor_u16(&in);
	if (version != VERSION)
		return tk_error("is a simpleperf trace of version %u, and tokay reads version %d",
				version, VERSION);

	TK_AUTO(reader) struct reader reader = {.profile = profile};
	struct tk_cursor tables = in;
	TK_TRY(run_pass(&reader, &tables, read_tables));
	profile->incomplete = tables.failed;
	reader.off_cpu = reader.off_cpu && is_timed(&reader);
	TK_TRY(run_pass(&reader, &in, read_events));
	if (in.failed && !profile->stacks.count)
		return tk_error_at(&in, "the trace is cut short before its first sample");
	if (in.failed)
		tk_profile_warn(profile,
				"byte %zu: the trace is cut short, and the names of its functions "
				"and threads are at its end; what came before is shown",
				tk_cursor_offset(&in));
	add_values(&reader);
	return tk_move_to_origin(profile);
}

// The high byte of the version tells it from a text that starts with the word.
static enum tk_match recognise(const char *head, size_t size)
{
	size_t length = strlen(MAGIC);
	return size >= length + 2 && !memcmp(head, MAGIC, length) && !head[length + 1]
		       ? TK_MATCH_SURE
		       : TK_MATCH_NO;
}

const struct tk_importer tk_import_simpleperf = {
	.name = "simpleperf",
	.recognise = recognise,
	.read = read_simpleperf,
};
