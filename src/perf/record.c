// Parses perf's records, for any `sample_type`.
#include "perf/record.h"

#include <sys/mman.h>

#include "perf/c_string.h"

// Older kernel headers lack these.
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
enum {
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	MISC_MMAP_BUILD_ID = 1 << 14,
};

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t words_for(uint64_t flags)
{
	return 8 * (size_t)__builtin_popcountll(flags);
}

static uint64_t word_if(struct tk_cursor *in, uint64_t present)
{
	return present ? tk_cursor_u64(in) : 0;
}

static struct tk_cursor take_array(struct tk_cursor *in, uint64_t count, size_t item_size)
{
	return tk_cursor_take(in, TK_MIN(count, (uint64_t)UINT32_MAX) * item_size);
}

// The fields that a sample and a trailer share. Only a sample has an address among them.
static void read_identity(struct tk_cursor *in, uint64_t fields, struct tk_perf_record *out)
{
	if (fields & PERF_SAMPLE_TID) {
		out->pid = (pid_t)tk_cursor_u32(in);
		out->tid = (pid_t)tk_cursor_u32(in);
	}
	out->time_ns = word_if(in, fields & PERF_SAMPLE_TIME);
	word_if(in, fields & PERF_SAMPLE_ADDR);
	if (fields & PERF_SAMPLE_ID)
		out->event_id = tk_cursor_u64(in);
	word_if(in, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU)
		out->cpu = (int32_t)tk_cursor_u64(in);
}

bool tk_perf_record_parse(const struct tk_perf_layout *layout, struct tk_cursor bytes,
			  struct tk_perf_record *out)
{
	*out = (struct tk_perf_record){.layout = layout, .pid = -1, .tid = -1, .cpu = -1};
	out->type = tk_cursor_u32(&bytes);
	out->misc = tk_cursor_u16(&bytes);
	tk_cursor_u16(&bytes);
	out->body = bytes;
	uint64_t fields = layout->sample_type;
	if (out->type == PERF_RECORD_SAMPLE) {
		out->event_id = word_if(&bytes, fields & PERF_SAMPLE_IDENTIFIER);
		word_if(&bytes, fields & PERF_SAMPLE_IP);
		read_identity(&bytes, fields, out);
	} else if (layout->sample_id_all && out->type < TK_PERF_FIRST_TOOL_RECORD) {
		fields &= TRAILER_FIELDS;
		out->body = tk_cursor_take(&bytes, tk_cursor_left(&bytes) - words_for(fields));
		read_identity(&bytes, fields, out);
		if (fields & PERF_SAMPLE_IDENTIFIER)
			out->event_id = tk_cursor_u64(&bytes);
	}
	return !bytes.failed;
}

uint64_t tk_perf_record_id(const struct tk_perf_layout *layout, struct tk_cursor bytes)
{
	struct tk_perf_layout id_only = {.sample_type = PERF_SAMPLE_IDENTIFIER,
					 .sample_id_all = layout->sample_id_all};
	struct tk_perf_record record;
	tk_perf_record_parse(layout->sample_type & PERF_SAMPLE_IDENTIFIER ? &id_only : layout,
			     bytes, &record);
	return record.event_id;
}

static size_t times_bytes(uint64_t read_format)
{
	return words_for(read_format &
			 (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

// A group has its times once, before its counters. A lone counter has them after its value.
static struct tk_cursor take_counters(struct tk_cursor *in, uint64_t read_format)
{
	size_t counter_bytes = 8 + words_for(read_format & (PERF_FORMAT_ID | TK_PERF_FORMAT_LOST));
	if (!(read_format & PERF_FORMAT_GROUP))
		return tk_cursor_take(in, counter_bytes + times_bytes(read_format));
	uint64_t count = tk_cursor_u64(in);
	tk_cursor_bytes(in, times_bytes(read_format));
	return take_array(in, count, counter_bytes);
}

bool tk_perf_next_counter(const struct tk_perf_layout *layout, struct tk_cursor *counters,
			  uint64_t *id, uint64_t *value)
{
	*value = tk_cursor_u64(counters);
	if (!(layout->read_format & PERF_FORMAT_GROUP))
		tk_cursor_bytes(counters, times_bytes(layout->read_format));
	*id = word_if(counters, layout->read_format & PERF_FORMAT_ID);
	word_if(counters, layout->read_format & TK_PERF_FORMAT_LOST);
	return !counters->failed;
}

// The addresses up to the next mark of a context.
static struct tk_cursor take_addresses(struct tk_cursor *chain)
{
	size_t size = 0;
	for (struct tk_cursor ahead = *chain;
	     tk_cursor_u64(&ahead) < (uint64_t)PERF_CONTEXT_MAX && !ahead.failed;)
		size += 8;
	return tk_cursor_take(chain, size);
}

// Addresses before the first mark are in the mode that the CPU was in.
static void split_chain(struct tk_cursor chain, unsigned cpu_mode, struct tk_perf_sample *out)
{
	uint64_t context = cpu_mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
			   : cpu_mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER
							       : PERF_CONTEXT_GUEST;
	while (!chain.failed) {
		struct tk_cursor part = take_addresses(&chain);
		struct tk_cursor *whole =
			context == (uint64_t)PERF_CONTEXT_KERNEL ? &out->kernel_chain
			: context == (uint64_t)PERF_CONTEXT_USER ? &out->user_chain
								 : NULL;
		if (context == CONTEXT_USER_DEFERRED)
			out->cookie = tk_cursor_u64(&part);
		else if (whole && !tk_cursor_left(whole))
			*whole = part;
		else if (whole && whole->end + 8 == part.at)
			whole->end = part.end;
		context = tk_cursor_u64(&chain);
	}
}

static struct tk_cursor take_branches(struct tk_cursor *in, uint64_t branch_sample_type)
{
	uint64_t count = tk_cursor_u64(in);
	word_if(in, branch_sample_type & BRANCH_HW_INDEX);
	struct tk_cursor branches = take_array(in, count, sizeof(struct perf_branch_entry));
	if (branch_sample_type & BRANCH_COUNTERS)
		take_array(in, count, 8);
	return branches;
}

static struct tk_cursor take_stack(struct tk_cursor *in)
{
	uint64_t room = tk_cursor_u64(in);
	struct tk_cursor bytes = tk_cursor_take(in, room);
	struct tk_cursor used = tk_cursor_take(&bytes, word_if(in, room));
	in->failed |= used.failed;
	return used;
}

// The fields after the stack, such as weights and physical addresses, are of no use to a profile.
bool tk_perf_sample_parse(const struct tk_perf_record *record, struct tk_perf_sample *out)
{
	const struct tk_perf_layout *layout = record->layout;
	uint64_t fields = layout->sample_type;
	struct tk_cursor in = record->body;
	*out = (struct tk_perf_sample){.regs_mask = layout->sample_regs_user};
	word_if(&in, fields & PERF_SAMPLE_IDENTIFIER);
	out->ip = word_if(&in, fields & PERF_SAMPLE_IP);
	read_identity(&in, fields, &(struct tk_perf_record){0});
	out->period = word_if(&in, fields & PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ)
		out->counters = take_counters(&in, layout->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		split_chain(take_array(&in, tk_cursor_u64(&in), 8), tk_perf_record_cpu_mode(record),
			    out);
	if (fields & PERF_SAMPLE_RAW)
		out->raw = tk_cursor_take(&in, tk_cursor_u32(&in));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		out->branches = take_branches(&in, layout->branch_sample_type);
	out->abi = word_if(&in, fields & PERF_SAMPLE_REGS_USER);
	if (out->abi)
		out->regs = tk_cursor_take(&in, words_for(out->regs_mask));
	if (fields & PERF_SAMPLE_STACK_USER)
		out->stack = take_stack(&in);
	return !in.failed;
}

size_t tk_perf_record_compact(const struct tk_perf_record *record, uint8_t *out)
{
	const uint8_t *body = record->body.at;
	struct tk_perf_sample sample;
	if (record->type != PERF_RECORD_SAMPLE ||
	    !(record->layout->sample_type & PERF_SAMPLE_STACK_USER) ||
	    !tk_perf_sample_parse(record, &sample) || !tk_cursor_left(&sample.stack)) {
		memcpy(out, body, tk_cursor_left(&record->body));
		return tk_cursor_left(&record->body);
	}
	// The room for the stack is told before it, and the part in use after it.
	uint64_t used = tk_cursor_left(&sample.stack);
	size_t size = (size_t)(sample.stack.end - body);
	memcpy(out, body, size);
	memcpy(out + size - used - sizeof used, &used, sizeof used);
	memcpy(out + size, &used, sizeof used);
	return size + sizeof used;
}

bool tk_perf_mmap_parse(const struct tk_perf_record *record, struct tk_perf_mmap *out)
{
	struct tk_cursor in = record->body;
	*out = (struct tk_perf_mmap){.pid = (pid_t)tk_cursor_u64(&in),
				     .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
	out->start = tk_cursor_u64(&in);
	if (__builtin_add_overflow(out->start, tk_cursor_u64(&in), &out->end))
		out->end = UINT64_MAX;
	out->offset = tk_cursor_u64(&in);
	if (record->type == PERF_RECORD_MMAP2) {
		struct tk_cursor file = tk_cursor_take(&in, 24);
		if (record->misc & MISC_MMAP_BUILD_ID) {
			out->build_id = tk_cursor_take(&file, (uint8_t)tk_cursor_u32(&file));
		} else {
			out->device = (uint64_t)tk_cursor_u32(&file) << 32;
			out->device |= tk_cursor_u32(&file);
			out->inode = tk_cursor_u64(&file);
		}
		// Some tools leave the protection 0 in the records that they make up.
		out->protection = (uint32_t)tk_cursor_u64(&in);
		out->executable = out->protection ? out->protection & PROT_EXEC : out->executable;
	}
	out->path = tk_take_c_string(&in);
	return !in.failed;
}

bool tk_perf_comm_parse(const struct tk_perf_record *record, struct tk_perf_comm *out)
{
	struct tk_cursor in = record->body;
	out->pid = (pid_t)tk_cursor_u32(&in);
	out->tid = (pid_t)tk_cursor_u32(&in);
	out->name = tk_take_c_string(&in);
	return !in.failed;
}

bool tk_perf_task_parse(const struct tk_perf_record *record, struct tk_perf_task *out)
{
	struct tk_cursor in = record->body;
	out->pid = (pid_t)tk_cursor_u32(&in);
	out->parent_pid = (pid_t)tk_cursor_u32(&in);
	out->tid = (pid_t)tk_cursor_u32(&in);
	out->parent_tid = (pid_t)tk_cursor_u32(&in);
	return !in.failed;
}

bool tk_perf_ksymbol_parse(const struct tk_perf_record *record, struct tk_perf_ksymbol *out)
{
	struct tk_cursor in = record->body;
	out->address = tk_cursor_u64(&in);
	out->size = tk_cursor_u32(&in);
	tk_cursor_u16(&in);
	out->removed = tk_cursor_u16(&in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	out->name = tk_take_c_string(&in);
	return !in.failed;
}

bool tk_perf_deferred_parse(const struct tk_perf_record *record, struct tk_perf_sample *out)
{
	struct tk_cursor in = record->body;
	*out = (struct tk_perf_sample){.cookie = tk_cursor_u64(&in)};
	split_chain(take_array(&in, tk_cursor_u64(&in), 8), PERF_RECORD_MISC_USER, out);
	return !in.failed;
}

uint64_t tk_perf_lost_count(const struct tk_perf_record *record)
{
	struct tk_cursor in = record->body;
	word_if(&in, record->type == PERF_RECORD_LOST); // The event's id.
	return tk_cursor_u64(&in);
}
