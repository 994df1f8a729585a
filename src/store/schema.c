// Which member of which struct each column holds. docs/file-format.md fixes the numbers.
#include "store/schema.h"

#define MEMBER(number, row, name, kind)                                 \
	{                                                               \
		.column = (number), .size = sizeof(((row *)0)->name),   \
		.offset = offsetof(row, name), .type = TK_MEMBER_##kind \
	}

static const struct tk_member category_members[] = {
	MEMBER(2, struct tk_category, name, PLAIN),
	MEMBER(3, struct tk_category, color, PLAIN),
	MEMBER(4, struct tk_category, platform, BOOL),
};

static const struct tk_member value_members[] = {
	MEMBER(2, struct tk_value, name, PLAIN),
	MEMBER(3, struct tk_value, unit, PLAIN),
	MEMBER(4, struct tk_value, ns_per_unit, PLAIN),
};

static const struct tk_member description_members[] = {
	MEMBER(2, struct tk_profile, command, PLAIN),
	MEMBER(3, struct tk_profile, host, PLAIN),
	MEMBER(4, struct tk_profile, user, PLAIN),
	MEMBER(5, struct tk_profile, start_unix_ns, PLAIN),
	MEMBER(6, struct tk_profile, duration_ns, PLAIN),
	MEMBER(7, struct tk_profile, interval_ns, PLAIN),
	MEMBER(8, struct tk_profile, timeless, BOOL),
	MEMBER(9, struct tk_profile, incomplete, BOOL),
	MEMBER(10, struct tk_profile, quality.lost, PLAIN),
	MEMBER(11, struct tk_profile, quality.lost_markers, PLAIN),
	MEMBER(12, struct tk_profile, default_value, PLAIN),
	MEMBER(13, struct tk_profile, own_categories, BOOL),
	MEMBER(14, struct tk_profile, segment_start_ns, PLAIN),
	MEMBER(15, struct tk_profile, has_kinds, BOOL),
	MEMBER(16, struct tk_profile, quality.missed_ns, PLAIN),
	MEMBER(17, struct tk_profile, quality.throttled, PLAIN),
	MEMBER(18, struct tk_profile, quality.lost_waits, PLAIN),
	MEMBER(19, struct tk_profile, quality.may_lack_processes, BOOL),
};

static const struct tk_member warning_members[] = {
	MEMBER(2, tk_string_id, i, PLAIN),
};

static const struct tk_member library_members[] = {
	MEMBER(2, struct tk_library, name, PLAIN),
	MEMBER(3, struct tk_library, path, PLAIN),
	MEMBER(4, struct tk_library, build_id, PLAIN),
	MEMBER(5, struct tk_library, managed, BOOL),
	MEMBER(6, struct tk_library, file_offsets, BOOL),
};

static const struct tk_member func_members[] = {
	MEMBER(2, struct tk_func, name, PLAIN),        MEMBER(3, struct tk_func, library, OPTIONAL),
	MEMBER(4, struct tk_func, file, PLAIN),        MEMBER(5, struct tk_func, line, PLAIN),
	MEMBER(6, struct tk_func, column, PLAIN),      MEMBER(7, struct tk_func, flags, PLAIN),
	MEMBER(8, struct tk_func, distinction, PLAIN),
};

static const struct tk_member frame_members[] = {
	MEMBER(2, struct tk_frame, address, OPTIONAL),
	MEMBER(3, struct tk_frame, library, OPTIONAL),
	MEMBER(4, struct tk_frame, func, OPTIONAL),
	MEMBER(5, struct tk_frame, file, PLAIN),
	MEMBER(6, struct tk_frame, line, PLAIN),
	MEMBER(7, struct tk_frame, inline_depth, PLAIN),
	MEMBER(8, struct tk_frame, category, OPTIONAL),
};

static const struct tk_member naming_members[] = {
	MEMBER(2, struct tk_naming, bare, PLAIN),
	MEMBER(3, struct tk_naming, named, PLAIN),
};

static const struct tk_member process_members[] = {
	MEMBER(2, struct tk_process, pid, PLAIN),
	MEMBER(3, struct tk_process, parent_pid, PLAIN),
	MEMBER(4, struct tk_process, name, PLAIN),
	MEMBER(5, struct tk_process, command, PLAIN),
	MEMBER(6, struct tk_process, sampler, PLAIN),
	MEMBER(7, struct tk_process, start_ns, PLAIN),
	MEMBER(8, struct tk_process, end_ns, PLAIN),
	MEMBER(9, struct tk_process, title, PLAIN),
	MEMBER(10, struct tk_process, has_wait_status, BOOL),
	MEMBER(11, struct tk_process, wait_status, PLAIN),
	MEMBER(12, struct tk_process, no_agent_reason, PLAIN),
	MEMBER(13, struct tk_process, summed, BOOL),
};

static const struct tk_member thread_members[] = {
	MEMBER(2, struct tk_thread, process, PLAIN),
	MEMBER(3, struct tk_thread, tid, PLAIN),
	MEMBER(4, struct tk_thread, name, PLAIN),
	MEMBER(5, struct tk_thread, pool, PLAIN),
	MEMBER(6, struct tk_thread, main, BOOL),
	MEMBER(7, struct tk_thread, named, BOOL),
	MEMBER(8, struct tk_thread, entry, OPTIONAL),
	MEMBER(9, struct tk_thread, start_ns, PLAIN),
	MEMBER(10, struct tk_thread, end_ns, PLAIN),
	MEMBER(11, struct tk_thread, left_out, BOOL),
	MEMBER(12, struct tk_thread, earlier_names, PLAIN),
};

static const struct tk_member counter_members[] = {
	MEMBER(2, struct tk_counter, process, PLAIN),
	MEMBER(3, struct tk_counter, name, PLAIN),
	MEMBER(4, struct tk_counter, unit, PLAIN),
	MEMBER(5, struct tk_counter, cumulative, BOOL),
};

static const struct tk_member field_members[] = {
	MEMBER(2, struct tk_stored_field, key, PLAIN),
	MEMBER(3, struct tk_stored_field, type, PLAIN),
	MEMBER(4, struct tk_stored_field, text, PLAIN),
	MEMBER(5, struct tk_stored_field, integer, PLAIN),
	MEMBER(6, struct tk_stored_field, number, PLAIN),
};

static const struct tk_member marker_members[] = {
	MEMBER(1, struct tk_stored_marker, thread, PLAIN),
	MEMBER(2, struct tk_stored_marker, marker.start_ns, PLAIN),
	MEMBER(3, struct tk_stored_marker, duration_ns, PLAIN),
	MEMBER(4, struct tk_stored_marker, instant, BOOL),
	MEMBER(5, struct tk_stored_marker, marker.name, PLAIN),
	MEMBER(6, struct tk_stored_marker, marker.text, PLAIN),
	MEMBER(7, struct tk_stored_marker, marker.stack, OPTIONAL),
	MEMBER(8, struct tk_stored_marker, marker.category, OPTIONAL),
	MEMBER(9, struct tk_stored_marker, marker.field_count, PLAIN),
	MEMBER(10, struct tk_stored_marker, marker.kind, PLAIN),
};

static const struct tk_member wait_object_members[] = {
	MEMBER(2, struct tk_wait_object, kind, PLAIN),
	MEMBER(3, struct tk_wait_object, process, OPTIONAL),
	MEMBER(4, struct tk_wait_object, address, PLAIN),
	MEMBER(5, struct tk_wait_object, name, PLAIN),
	MEMBER(6, struct tk_wait_object, peer, OPTIONAL),
};

static const struct tk_member wait_members[] = {
	MEMBER(1, struct tk_stored_wait, thread, PLAIN),
	MEMBER(2, struct tk_stored_wait, wait.start_ns, PLAIN),
	MEMBER(3, struct tk_stored_wait, duration_ns, PLAIN),
	MEMBER(4, struct tk_stored_wait, endless, BOOL),
	MEMBER(5, struct tk_stored_wait, wait.object, PLAIN),
	MEMBER(6, struct tk_stored_wait, wait.outcome, PLAIN),
	MEMBER(7, struct tk_stored_wait, wait.waker, OPTIONAL),
	MEMBER(8, struct tk_stored_wait, wait.waker_stack, OPTIONAL),
	MEMBER(9, struct tk_stored_wait, wait.count, PLAIN),
	MEMBER(10, struct tk_stored_wait, wait.length_ns, PLAIN),
};

static const struct tk_member stream_members[] = {
	MEMBER(2, struct tk_stream, name, PLAIN),
	MEMBER(3, struct tk_stream, kind, PLAIN),
	MEMBER(4, struct tk_stream, interval, PLAIN),
	MEMBER(5, struct tk_stream, lost, PLAIN),
};

static const struct tk_member stream_sample_members[] = {
	MEMBER(1, struct tk_stored_stream_sample, thread, PLAIN),
	MEMBER(2, struct tk_stored_stream_sample, sample.time_ns, PLAIN),
	MEMBER(3, struct tk_stored_stream_sample, sample.stack, OPTIONAL),
	MEMBER(4, struct tk_stored_stream_sample, sample.stream, PLAIN),
	MEMBER(5, struct tk_stored_stream_sample, sample.size, PLAIN),
	MEMBER(6, struct tk_stored_stream_sample, sample.weight, PLAIN),
	MEMBER(7, struct tk_stored_stream_sample, lifetime_ns, OPTIONAL),
	MEMBER(8, struct tk_stored_stream_sample, sample.id, PLAIN),
	MEMBER(9, struct tk_stored_stream_sample, sample.inherited, BOOL),
	MEMBER(10, struct tk_stored_stream_sample, sample.repeated, BOOL),
};

static const struct tk_member free_members[] = {
	MEMBER(2, struct tk_free, time_ns, PLAIN),
	MEMBER(3, struct tk_free, id, PLAIN),
};

#define MEMBERS(list) .members = (list), .member_count = TK_COUNT(list)
#define ARRAY(name)                                        \
	.array_offset = offsetof(struct tk_profile, name), \
	.row_size = sizeof(((struct tk_profile *)0)->name.items[0])

const struct tk_schema tk_profile_schemas[TK_PROFILE_SCHEMAS] = {
	{TK_TABLE_CATEGORIES, .keyed = true, ARRAY(categories), MEMBERS(category_members)},
	{TK_TABLE_VALUES, .keyed = true, ARRAY(values), MEMBERS(value_members)},
	{TK_TABLE_DESCRIPTION, .keyed = true, MEMBERS(description_members)},
	{TK_TABLE_WARNINGS, .keyed = true, ARRAY(warnings), MEMBERS(warning_members)},
	{TK_TABLE_LIBRARIES, .keyed = true, ARRAY(libraries.rows), MEMBERS(library_members)},
	{TK_TABLE_FUNCS, ARRAY(funcs.rows), MEMBERS(func_members)},
	{TK_TABLE_FRAMES, ARRAY(frames.rows), MEMBERS(frame_members)},
	{TK_TABLE_NAMINGS, ARRAY(namings), MEMBERS(naming_members)},
	{TK_TABLE_PROCESSES, .keyed = true, ARRAY(processes), MEMBERS(process_members)},
	{TK_TABLE_THREADS, .keyed = true, ARRAY(threads), MEMBERS(thread_members)},
	{TK_TABLE_COUNTERS, .keyed = true, ARRAY(counters), MEMBERS(counter_members)},
	{TK_TABLE_STREAMS, .keyed = true, ARRAY(streams), MEMBERS(stream_members)},
	{TK_TABLE_WAIT_OBJECTS, .keyed = true, ARRAY(wait_objects), MEMBERS(wait_object_members)},
};

const struct tk_schema tk_field_schema = {
	TK_TABLE_FIELDS, .row_size = sizeof(struct tk_stored_field), MEMBERS(field_members)};
const struct tk_schema tk_marker_schema = {
	TK_TABLE_MARKERS, .row_size = sizeof(struct tk_stored_marker), MEMBERS(marker_members)};
const struct tk_schema tk_wait_schema = {TK_TABLE_WAITS, .row_size = sizeof(struct tk_stored_wait),
					 MEMBERS(wait_members)};
const struct tk_schema tk_stream_sample_schema = {
	TK_TABLE_STREAM_SAMPLES, .row_size = sizeof(struct tk_stored_stream_sample),
	MEMBERS(stream_sample_members)};
const struct tk_schema tk_free_schema = {TK_TABLE_FREES, .row_size = sizeof(struct tk_free),
					 MEMBERS(free_members)};

// Every TK_ARRAY has this layout. It is copied, since C does not let it alias them.
typedef TK_ARRAY(char) any_array;

const void *tk_schema_rows(const struct tk_schema *schema, const struct tk_profile *profile,
			   size_t *count)
{
	*count = 1;
	if (schema->table == TK_TABLE_DESCRIPTION)
		return profile;
	any_array array;
	memcpy(&array, (const char *)profile + schema->array_offset, sizeof array);
	*count = array.count;
	return array.items;
}

void *tk_schema_grow(const struct tk_schema *schema, struct tk_profile *profile, size_t count)
{
	if (schema->table == TK_TABLE_DESCRIPTION)
		return profile;
	any_array array;
	memcpy(&array, (char *)profile + schema->array_offset, sizeof array);
	if (count > array.capacity) {
		array.capacity = tk_next_capacity(array.capacity, count);
		array.items = tk_realloc(array.items, array.capacity, schema->row_size);
	}
	if (count > array.count) {
		tk_schema_clear(schema, array.items + array.count * schema->row_size,
				count - array.count);
		array.count = count;
	}
	memcpy((char *)profile + schema->array_offset, &array, sizeof array);
	return array.items;
}

static void set_member(const struct tk_member *member, char *row, uint64_t stored)
{
	uint64_t value = member->type == TK_MEMBER_BOOL       ? stored != 0
			 : member->type == TK_MEMBER_OPTIONAL ? stored - 1
							      : stored;
	// Nearly all members have one of these sizes, which then need no call.
	if (member->size == sizeof(uint32_t))
		memcpy(row + member->offset, &value, sizeof(uint32_t));
	else if (member->size == sizeof(uint64_t))
		memcpy(row + member->offset, &value, sizeof(uint64_t));
	else
		memcpy(row + member->offset, &value, member->size);
}

void tk_schema_clear(const struct tk_schema *schema, void *rows, size_t count)
{
	memset(rows, 0, count * schema->row_size);
	for (size_t i = 0; i < schema->member_count; i++) {
		const struct tk_member *member = &schema->members[i];
		for (size_t row = 0; member->type == TK_MEMBER_OPTIONAL && row < count; row++)
			set_member(member, (char *)rows + row * schema->row_size, 0);
	}
}

void tk_schema_decode(const struct tk_schema *schema, struct tk_block *block, void *rows,
		      const uint64_t *keys)
{
	for (size_t i = 0; i < schema->member_count; i++) {
		const struct tk_member *member = &schema->members[i];
		if (!tk_block_has(block, member->column))
			continue;
		struct tk_column_reader column = tk_block_integers(block, member->column);
		uint64_t batch[TK_BATCH_ROWS];
		for (size_t row = 0; row < block->rows; row++) {
			if (row % TK_BATCH_ROWS == 0)
				tk_column_integers(
					&column, TK_MIN(block->rows - row, TK_COUNT(batch)), batch);
			size_t target = keys ? (size_t)keys[row] : row;
			set_member(member, (char *)rows + target * schema->row_size,
				   batch[row % TK_BATCH_ROWS]);
		}
	}
}
