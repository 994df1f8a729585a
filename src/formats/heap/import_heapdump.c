// Reads the heap dumps of jemalloc and gperftools, which are two dialects of one text format.
//
//	heap_v2/524288                          heap profile: 2: 64 [ 3: 96] @ heapprofile
//	  t*: 2: 64 [3: 96]                       2: 64 [ 3: 96] @ 0x4005f1 0x400632
//	@ 0x4005f1 0x400632
//	  t*: 2: 64 [3: 96]
//	  t0: 2: 64 [3: 96]
//
// The four numbers are the live blocks and bytes, and those allocated since the start. Both end in
// "MAPPED_LIBRARIES:" and a copy of /proc/PID/maps. `jeprof --raw` puts a table of symbols in
// front.
#include <inttypes.h>

#include "base/prefix.h"
#include "base/text.h"
#include "formats/heap/addresses.h"
#include "formats/importer.h"
#include "formats/input/lines.h"
#include "formats/input/scan.h"

#define JEMALLOC_START "heap_v2/"
#define GPERFTOOLS_START "heap profile:"
#define SYMBOLS_START "--- symbol"

// What jemalloc writes for the sum of all threads.
#define ALL_THREADS UINT64_MAX

enum {
	LIVE_BLOCKS,
	LIVE_BYTES,
	ALLOCATED_BLOCKS,
	ALLOCATED_BYTES,
	COUNT_COLUMNS,
};

struct counts {
	double of[COUNT_COLUMNS];
};

struct record {
	size_t first_address; // Innermost first.
	size_t address_count;
	uint64_t thread;
	struct counts counts; // As sampled.
	double live_scale;
	double allocated_scale;
};

struct reader {
	struct tk_profile *profile;
	struct tk_lines lines;
	bool is_jemalloc;
	double interval_bytes; // 0 if every allocation was counted.
	bool has_live;
	bool has_allocated;
	bool has_mappings;

	TK_ARRAY(uint64_t) addresses;
	TK_ARRAY(struct record) records;
	size_t stack_record; // In a jemalloc dump, one past that of the last stack's "t*" line.
	struct tk_map thread_by_id;
	struct tk_heap_addresses names;
	TK_ARRAY(struct tk_heap_frame) stack;
};

static void tk_auto_reader(struct reader *reader)
{
	free(reader->addresses.items);
	free(reader->records.items);
	free(reader->stack.items);
	tk_map_release(&reader->thread_by_id);
	tk_heap_addresses_release(&reader->names);
}

static bool next_line(struct reader *reader, struct tk_slice *out)
{
	if (!tk_lines_next(&reader->lines) || reader->lines.unterminated)
		return false;
	*out = tk_slice_trim(tk_lines_slice(&reader->lines));
	return true;
}

// "2: 64 [ 3: 96]"
static bool take_counts(struct tk_slice *line, struct counts *out)
{
	static const char *const after[COUNT_COLUMNS] = {":", "[", ":", "]"};
	for (size_t i = 0; i < COUNT_COLUMNS; i++) {
		uint64_t number;
		*line = tk_slice_trim(*line);
		if (!tk_slice_take_number(line, &number))
			return false;
		*line = tk_slice_trim(*line);
		if (!tk_slice_skip(line, after[i]))
			return false;
		out->of[i] = (double)number;
	}
	*line = tk_slice_trim(*line);
	return true;
}

// "@ 0x4005f1 0x400632"
static bool add_record(struct reader *reader, struct tk_slice line)
{
	struct record record = {reader->addresses.count, .thread = ALL_THREADS};
	if (!tk_slice_skip(&line, "@"))
		return false;
	for (uint64_t address; !tk_slice_is_empty(line = tk_slice_trim(line));) {
		if (!tk_slice_take_number(&line, &address))
			return false;
		TK_PUSH(reader->addresses, address);
		record.address_count++;
	}
	TK_PUSH(reader->records, record);
	return true;
}

// A block of S bytes is sampled with the chance 1 - exp(-S / interval). As in jeprof and pprof, S
// is the mean size of the stack's blocks.
static double scale_of(const struct reader *reader, double blocks, double bytes)
{
	if (!reader->interval_bytes || !blocks || !bytes)
		return 1;
	return -1 / expm1(-bytes / blocks / reader->interval_bytes);
}

static void set_counts(const struct reader *reader, struct record *record, struct counts counts)
{
	record->counts = counts;
	record->live_scale = scale_of(reader, counts.of[LIVE_BLOCKS], counts.of[LIVE_BYTES]);
	record->allocated_scale =
		scale_of(reader, counts.of[ALLOCATED_BLOCKS], counts.of[ALLOCATED_BYTES]);
}

static bool read_gperftools_line(struct reader *reader, struct tk_slice line)
{
	struct counts counts;
	if (!take_counts(&line, &counts) || !add_record(reader, line))
		return false;
	set_counts(reader, &reader->records.items[reader->records.count - 1], counts);
	return true;
}

// jemalloc numbers threads itself, from 0.
static uint32_t thread_of(struct reader *reader, uint64_t id)
{
	uint32_t *thread = tk_map_slot(&reader->thread_by_id, id);
	if (*thread == TK_NONE) {
		TK_AUTO(free)
		char *name = id != ALL_THREADS     ? tk_format("t%" PRIu64, id)
			     : reader->is_jemalloc ? tk_strdup("(other threads)")
						   : tk_strdup("Program");
		*thread = tk_profile_add_thread(reader->profile, 0,
						id == ALL_THREADS ? 0 : (int64_t)id, name);
	}
	return *thread;
}

// A thread's share is scaled as the whole stack is, so that the shares add up to jeprof's total.
static void add_share(struct reader *reader, uint64_t thread, struct counts counts)
{
	struct record *whole = &reader->records.items[reader->stack_record - 1], share = *whole;
	share.thread = thread;
	for (size_t i = 0; i < COUNT_COLUMNS; i++) {
		share.counts.of[i] = fmin(counts.of[i], whole->counts.of[i]);
		whole->counts.of[i] -= share.counts.of[i];
	}
	TK_PUSH(reader->records, share);
}

// Before the first stack, each thread has a line with its totals and its name.
static bool read_jemalloc_line(struct reader *reader, struct tk_slice line)
{
	if (tk_slice_starts_with(line, "@")) {
		reader->stack_record = reader->records.count + 1;
		return add_record(reader, line);
	}
	if (tk_slice_starts_with(line, "f:")) // The age and size of one block.
		return true;
	uint64_t id = ALL_THREADS;
	struct counts counts;
	if (!tk_slice_skip(&line, "t") ||
	    !(tk_slice_skip(&line, "*") || tk_slice_take_number(&line, &id)) ||
	    !tk_slice_skip(&line, ":") || !take_counts(&line, &counts))
		return false;
	reader->has_allocated |= counts.of[ALLOCATED_BLOCKS] > 0;
	if (reader->stack_record && id == ALL_THREADS) {
		set_counts(reader, &reader->records.items[reader->stack_record - 1], counts);
	} else if (reader->stack_record) {
		add_share(reader, id, counts);
	} else if (id != ALL_THREADS && !tk_slice_is_empty(line)) {
		uint32_t thread = thread_of(reader, id);
		reader->profile->threads.items[thread].name =
			tk_import_slice(reader->profile, line);
	}
	return true;
}

// "heapprofile" counts every call. "heap_v2/N" is tcmalloc's sample of the live blocks, and
// "growth" has the stacks that made the heap larger; both repeat their first two numbers.
static struct tokay_error *read_kind(struct reader *reader, struct tk_slice kind)
{
	uint64_t interval_bytes;
	if ((tk_slice_skip(&kind, JEMALLOC_START) || tk_slice_skip(&kind, "heapz_v2/")) &&
	    tk_slice_take_number(&kind, &interval_bytes)) {
		reader->interval_bytes = (double)interval_bytes;
		reader->has_live = true;
	} else if (tk_slice_starts_with(kind, "heapprofile")) {
		reader->has_live = reader->has_allocated = true;
	} else if (tk_slice_starts_with(kind, "growth")) {
		reader->has_allocated = true;
	} else if (tk_slice_starts_with(kind, "heap/")) {
		return tk_error("is Go's heap profile as text, which tokay does not read; fetch it "
				"without debug=1");
	} else {
		return tk_lines_error(&reader->lines,
				      "this is a heap profile of the kind '%.*s', which tokay does "
				      "not read; convert it: go tool pprof -proto PROGRAM FILE",
				      (int)TK_MIN(tk_slice_length(kind), (size_t)40), kind.start);
	}
	return NULL;
}

// Reads up to the dump's first line, through the symbols if there are any.
static struct tokay_error *read_header(struct reader *reader)
{
	for (struct tk_slice line; next_line(reader, &line);) {
		uint64_t address;
		struct counts totals;
		reader->is_jemalloc = tk_slice_starts_with(line, JEMALLOC_START);
		if (reader->is_jemalloc)
			return read_kind(reader, line);
		if (tk_slice_skip(&line, GPERFTOOLS_START)) {
			if (!take_counts(&line, &totals))
				return tk_lines_error(&reader->lines, "the totals are malformed");
			tk_slice_skip(&line, "@");
			return read_kind(reader, tk_slice_trim(line));
		}
		if (tk_slice_starts_with(line, "--- profile") ||
		    tk_slice_starts_with(line, "--- contention"))
			return tk_error("is a gperftools profile of CPU time or of locks, which "
					"tokay does not read");
		if (tk_slice_starts_with(line, "0x") && tk_slice_take_number(&line, &address))
			tk_heap_add_symbol(&reader->names, address, tk_slice_trim(line));
	}
	return tk_lines_error(&reader->lines, "the dump is cut short before its first stack");
}

static struct tokay_error *read_body(struct reader *reader)
{
	for (struct tk_slice line; next_line(reader, &line);) {
		if (tk_slice_is_empty(line) || tk_slice_starts_with(line, "build=") ||
		    tk_slice_starts_with(line, "source="))
			continue;
		if (tk_slice_starts_with(line, "MAPPED_LIBRARIES:") ||
		    tk_slice_starts_with(line, "--- Memory map:")) {
			reader->has_mappings = true;
		} else if (reader->has_mappings) {
			if (!tk_heap_add_mapping(&reader->names, line))
				tk_profile_warn(
					reader->profile,
					"mappings that are not in Linux's form are left out");
		} else if (!(reader->is_jemalloc ? read_jemalloc_line
						 : read_gperftools_line)(reader, line)) {
			return tk_lines_error(&reader->lines,
					      "a stack or its counts are malformed");
		}
	}
	return NULL;
}

static struct tk_heap_amounts amounts_of(const struct reader *reader, const struct record *record)
{
	const double *counts = record->counts.of;
	double live = reader->has_live ? record->live_scale : NAN;
	double allocated = reader->has_allocated ? record->allocated_scale : NAN;
	return (struct tk_heap_amounts){{
		[TK_HEAP_ALLOCATED] = counts[ALLOCATED_BYTES] * allocated,
		[TK_HEAP_ALLOCATIONS] = counts[ALLOCATED_BLOCKS] * allocated,
		[TK_HEAP_LIVE] = counts[LIVE_BYTES] * live,
		[TK_HEAP_PEAK] = NAN,
	}};
}

static tk_stack_id stack_of(struct reader *reader, const struct record *record)
{
	reader->stack.count = 0;
	for (size_t i = 0; i < record->address_count; i++)
		TK_PUSH(reader->stack,
			tk_heap_frame_at(&reader->names,
					 reader->addresses.items[record->first_address + i]));
	return tk_heap_stack(reader->profile, reader->stack.items, reader->stack.count);
}

static void add_samples(struct reader *reader)
{
	struct tk_heap_amounts held = amounts_of(reader, &(struct record){0});
	tk_heap_add_values(reader->profile, &held, TK_HEAP_LIVE);
	tk_stack_id stack = TK_NO_STACK;
	for (size_t i = 0; i < reader->records.count; i++) {
		const struct record *record = &reader->records.items[i];
		if (record->thread == ALL_THREADS)
			stack = stack_of(reader, record);
		struct tk_heap_amounts amounts = amounts_of(reader, record);
		if (amounts.of[TK_HEAP_LIVE] > 0 || amounts.of[TK_HEAP_ALLOCATIONS] > 0 ||
		    amounts.of[TK_HEAP_ALLOCATED] > 0)
			tk_heap_add_sample(reader->profile, thread_of(reader, record->thread),
					   stack, &amounts);
	}
}

static struct tokay_error *read_heapdump(struct tk_input *in, struct tk_profile *profile)
{
	TK_AUTO(reader)
	struct reader reader = {profile, {.in = in}, .names = {profile, in->modified}};
	tk_profile_add_process(profile, 0, "");
	TK_TRY(read_header(&reader));
	profile->format = tk_intern(profile, reader.is_jemalloc ? "jemalloc" : "gperftools");
	TK_TRY(read_body(&reader));

	profile->incomplete = !reader.has_mappings || reader.lines.unterminated;
	if (profile->incomplete && !reader.records.count)
		return tk_lines_error(&reader.lines,
				      "the dump is cut short before its first stack");
	if (profile->incomplete)
		tk_profile_warn(profile,
				"line %" PRIu64
				": the dump is cut short; what came before is shown",
				reader.lines.number);
	profile->command = tk_heap_program(&reader.names);
	profile->processes.items[0].name =
		tk_intern(profile, tk_base_name(tk_string(profile, profile->command)));
	add_samples(&reader);
	return NULL;
}

// tcmalloc's sample may start with a paragraph of advice.
static enum tk_match recognise(const char *head, size_t size)
{
	const char *totals = strstr(head, GPERFTOOLS_START);
	if (totals && (totals == head || (*head == '%' && totals[-1] == '\n')))
		return TK_MATCH_SURE;
	const char *interval = tk_after_prefix(head, JEMALLOC_START);
	return (interval && strchr("\r\n", interval[strspn(interval, "0123456789")])) ||
			       tk_starts_with(head, SYMBOLS_START)
		       ? TK_MATCH_SURE
		       : TK_MATCH_NO;
}

const struct tk_importer tk_import_heapdump = {
	.name = "heapdump",
	.recognise = recognise,
	.read = read_heapdump,
};
