// Copies what a query leaves of a profile into a new one.
#include "analysis/extract.h"

#include "analysis/memory/history.h"
#include "analysis/waits/wait_pieces.h"
#include "base/map.h"
#include "base/search.h"

// Each map holds a new index plus one, or 0 for what is not copied yet.
struct extraction {
	const struct tk_result *result;
	const struct tk_profile *from;
	struct tk_profile *to;
	uint32_t *libraries;
	uint32_t *functions;
	uint32_t *processes;
	uint32_t *rows;
	uint32_t *original_rows; // For the stacks of markers, which no query transforms.
	struct tk_map frames;    // By frame and category, where the function is the frame's own.
	struct tk_map grouped;   // By group and row.
	TK_ARRAY(uint32_t) pending;
};

static tk_string_id copy_string(struct extraction *x, tk_string_id id)
{
	return tk_intern(x->to, tk_string(x->from, id));
}

static tk_library_id copy_library(struct extraction *x, tk_library_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (!x->libraries[id.i]) {
		struct tk_library library = *tk_library(x->from, id);
		library.name = copy_string(x, library.name);
		library.path = copy_string(x, library.path);
		library.build_id = copy_string(x, library.build_id);
		x->libraries[id.i] = tk_libraries_add(&x->to->libraries, library).i + 1;
	}
	return (tk_library_id){x->libraries[id.i] - 1};
}

static tk_func_id copy_function(struct extraction *x, uint32_t id)
{
	if (!x->functions[id]) {
		struct tk_function function = tk_function(x->from, id);
		struct tk_func func = {.flags = function.flags, .distinction = id};
		if (function.kind == TK_FUNCTION_REAL)
			func = *tk_func(x->from, (tk_func_id){id});
		func.name = tk_intern(x->to, function.name);
		func.file = tk_intern(x->to, function.file);
		func.library = copy_library(x, function.library);
		x->functions[id] = tk_funcs_add(&x->to->funcs, func).i + 1;
	}
	return (tk_func_id){x->functions[id] - 1};
}

static tk_frame_id bare_frame(struct extraction *x, uint32_t function, uint8_t category)
{
	struct tk_frame frame = tk_frame_of(copy_function(x, function));
	frame.category = category;
	return tk_frames_intern(&x->to->frames, frame);
}

// A frame keeps the category that it had in its stack, whatever comes to stand above it. It is
// inlined only while the frame that it was inlined into still does.
static tk_frame_id copy_frame(struct extraction *x, tk_frame_id id, uint8_t category,
			      uint16_t most_inlined)
{
	uint16_t depth = TK_MIN(tk_frame(x->from, id)->inline_depth, most_inlined);
	uint32_t *slot =
		tk_map_slot(&x->frames, (uint64_t)id.i << 32 | (uint32_t)depth << 8 | category);
	if (*slot == TK_NONE) {
		struct tk_frame frame = *tk_frame(x->from, id);
		frame.library = copy_library(x, frame.library);
		frame.func = copy_function(x, frame.func.i);
		frame.file = copy_string(x, frame.file);
		frame.category = category;
		frame.inline_depth = depth;
		*slot = tk_frames_add(&x->to->frames, frame).i;
	}
	return (tk_frame_id){*slot};
}

static tk_frame_id frame_of_row(struct extraction *x, uint32_t row, tk_stack_id above)
{
	const struct tk_rows *rows = &x->result->rows;
	tk_frame_id frame = x->from->stacks.frame[row];
	if (rows->function[row] != tk_frame(x->from, frame)->func.i)
		return bare_frame(x, rows->function[row], rows->category[row]);
	bool in_place = !x->result->invert && above.i != TK_NONE &&
			rows->parent[row] == x->from->stacks.parent[row].i;
	uint16_t most_inlined = in_place ? tk_stack_frame(x->to, above)->inline_depth + 1 : 0;
	return copy_frame(x, frame, rows->category[row], most_inlined);
}

static tk_stack_id copy_original_stack(struct extraction *x, tk_stack_id id)
{
	const struct tk_stack_table *stacks = &x->from->stacks;
	for (; id.i != TK_NONE && !x->original_rows[id.i]; id = stacks->parent[id.i])
		TK_PUSH(x->pending, id.i);
	tk_stack_id stack = id.i == TK_NONE ? id : (tk_stack_id){x->original_rows[id.i] - 1};
	while (x->pending.count) {
		uint32_t row = x->pending.items[--x->pending.count];
		tk_frame_id frame =
			copy_frame(x, stacks->frame[row], stacks->category[row], UINT16_MAX);
		stack = tk_stacks_add(&x->to->stacks, stack, frame);
		x->original_rows[row] = stack.i + 1;
	}
	return stack;
}

// Where the copy of a row is noted, plus one.
static uint32_t *copy_slot(struct extraction *x, uint32_t group, uint32_t row)
{
	if (group == TK_NONE)
		return &x->rows[row];
	uint32_t *slot = tk_map_slot(&x->grouped, (uint64_t)group << 32 | row);
	if (*slot == TK_NONE)
		*slot = 0;
	return slot;
}

static tk_stack_id add_group(struct extraction *x, tk_stack_id stack, uint32_t group)
{
	if (group == TK_NONE)
		return stack;
	return tk_stacks_intern(&x->to->stacks, stack,
				bare_frame(x, group, x->from->default_category));
}

static tk_stack_id copy_reversed(struct extraction *x, uint32_t group, uint32_t leaf)
{
	if (!*copy_slot(x, group, leaf)) {
		tk_stack_id stack = TK_NO_STACK;
		for (uint32_t row = leaf; row != TK_NONE; row = x->result->rows.parent[row])
			stack = tk_stacks_intern(&x->to->stacks, stack,
						 frame_of_row(x, row, stack));
		*copy_slot(x, group, leaf) = add_group(x, stack, group).i + 1;
	}
	return (tk_stack_id){*copy_slot(x, group, leaf) - 1};
}

static tk_stack_id copy_stack(struct extraction *x, uint32_t group, uint32_t row)
{
	if (x->result->invert)
		return copy_reversed(x, group, row);
	for (; row != TK_NONE && !*copy_slot(x, group, row); row = x->result->rows.parent[row])
		TK_PUSH(x->pending, row);
	tk_stack_id stack = row == TK_NONE ? add_group(x, TK_NO_STACK, group)
					   : (tk_stack_id){*copy_slot(x, group, row) - 1};
	while (x->pending.count) {
		row = x->pending.items[--x->pending.count];
		stack = tk_stacks_add(&x->to->stacks, stack, frame_of_row(x, row, stack));
		*copy_slot(x, group, row) = stack.i + 1;
	}
	return stack;
}

static void copy_samples(struct extraction *x, uint32_t thread, struct tk_samples *out)
{
	const struct tk_result *result = x->result;
	struct tk_wait_pieces pieces = tk_wait_pieces(result->selection, thread);
	const struct tk_wait *wait;
	for (struct tk_piece piece; result->by == TK_BY_WAIT
					    ? tk_wait_pieces_next(&pieces, &piece, &wait)
					    : tk_pieces_next(&pieces.pieces, &piece);) {
		uint32_t row = tk_result_row(result, piece.sample.stack);
		// A sample that never had a stack still tells the time, unless stacks are filtered.
		if (row == TK_NONE && result->row_of_stack)
			continue;
		if (row != TK_NONE)
			piece.sample.stack =
				copy_stack(x,
					   tk_result_root(result, thread, piece.sample.state, row,
							  piece.sample.start_ns),
					   row);
		size_t added = tk_samples_add(out, piece.sample);
		for (uint32_t value = 0; value < x->from->values.count; value++)
			tk_samples_set_value(out, added, value,
					     piece.share * tk_sample_value(pieces.pieces.samples,
									   piece.row, value));
	}
}

static bool is_in_spans(const tk_spans *spans, int64_t time_ns)
{
	size_t at = TK_LOWER_BOUND(i, spans->count, spans->items[i].end_ns <= time_ns);
	return at < spans->count && spans->items[at].start_ns <= time_ns;
}

// A block from before the range that is still live in it stays, since it is part of the peak.
static void copy_stream_samples(struct extraction *x, uint32_t thread, tk_stream_samples *out)
{
	const struct tk_result *result = x->result;
	const struct tk_thread *from = &x->from->threads.items[thread];
	struct tk_span range = result->selection->range;
	if (!(result->selection->states >> TK_RUNNING & 1))
		return;
	for (size_t i = 0; i < from->stream_samples.count; i++) {
		struct tk_stream_sample sample = from->stream_samples.items[i];
		bool is_older = sample.time_ns < range.start_ns &&
				tk_stream_is_memory(&x->from->streams.items[sample.stream]) &&
				tk_block_end_ns(&sample, &x->from->processes.items[from->process]) >
					range.start_ns;
		uint32_t row = tk_result_row(result, sample.stack);
		if (row == TK_NONE ||
		    !(is_older || is_in_spans(&result->selection->spans[thread], sample.time_ns)))
			continue;
		sample.stack = copy_stack(
			x, tk_result_root(result, thread, TK_RUNNING, row, sample.time_ns), row);
		sample.inherited |= is_older;
		if (sample.free_ns >= range.end_ns)
			sample.free_ns = TK_NO_TIME;
		TK_PUSH(*out, sample);
	}
}

static void copy_markers(struct extraction *x, const struct tk_thread *from, struct tk_thread *to)
{
	for (size_t i = 0; i < from->markers.count; i++) {
		struct tk_marker marker = from->markers.items[i];
		if (!tk_span_has_marker(x->result->selection->range, &marker))
			continue;
		for (uint32_t k = 0; k < marker.field_count; k++) {
			struct tk_field field = from->fields.items[marker.first_field + k];
			field.key = copy_string(x, field.key);
			if (field.type <= TK_FIELD_PATH)
				field.text = copy_string(x, field.text);
			TK_PUSH(to->fields, field);
		}
		marker.first_field = (uint32_t)to->fields.count - marker.field_count;
		marker.name = copy_string(x, marker.name);
		marker.text = copy_string(x, marker.text);
		marker.stack = copy_original_stack(x, marker.stack);
		TK_PUSH(to->markers, marker);
	}
}

static uint32_t copy_process(struct extraction *x, uint32_t index)
{
	if (!x->processes[index]) {
		struct tk_process process = x->from->processes.items[index];
		process.name = copy_string(x, process.name);
		process.command = copy_string(x, process.command);
		process.title = copy_string(x, process.title);
		process.label = (tk_string_id){0};
		process.no_agent_reason = copy_string(x, process.no_agent_reason);
		process.sampler = copy_string(x, process.sampler);
		TK_PUSH(x->to->processes, process);
		x->processes[index] = (uint32_t)x->to->processes.count;
	}
	return x->processes[index] - 1;
}

static void copy_thread(struct extraction *x, uint32_t index)
{
	const struct tk_thread *from = &x->from->threads.items[index];
	struct tk_thread thread = *from;
	memset(&thread.samples, 0, sizeof thread.samples);
	memset(&thread.markers, 0, sizeof thread.markers);
	memset(&thread.fields, 0, sizeof thread.fields);
	memset(&thread.waits, 0, sizeof thread.waits);
	memset(&thread.stream_samples, 0, sizeof thread.stream_samples);
	thread.process = copy_process(x, from->process);
	thread.name = copy_string(x, from->name);
	thread.earlier_names = copy_string(x, from->earlier_names);
	thread.pool = copy_string(x, from->pool);
	if (from->entry.i != TK_NONE)
		thread.entry =
			copy_frame(x, from->entry, tk_frame(x->from, from->entry)->category, 0);
	copy_samples(x, index, &thread.samples);
	copy_stream_samples(x, index, &thread.stream_samples);
	copy_markers(x, from, &thread);
	TK_PUSH(x->to->threads, thread);
}

// A wait keeps its waker only if that thread is copied too. It keeps its object's name regardless.
static uint32_t copy_wait_object(struct extraction *x, const uint32_t *threads, uint32_t index)
{
	struct tk_wait_object object = x->from->wait_objects.items[index];
	bool loses_peer = object.peer != TK_NONE && threads[object.peer] == TK_NONE;
	object.name = copy_string(x, loses_peer && object.label.i ? object.label : object.name);
	object.label = copy_string(x, object.label);
	if (object.peer != TK_NONE)
		object.peer = threads[object.peer];
	if (object.process != TK_NONE)
		object.process = copy_process(x, object.process);
	TK_PUSH(x->to->wait_objects, object);
	return (uint32_t)x->to->wait_objects.count - 1;
}

// Those in the selected times. `threads` has each thread's new row, or TK_NONE.
static void copy_waits(struct extraction *x, const uint32_t *threads)
{
	const struct tk_selection *selection = x->result->selection;
	TK_AUTO(map) struct tk_map objects = {0};
	for (uint32_t t = 0; t < x->from->threads.count; t++) {
		const struct tk_thread *from = &x->from->threads.items[t];
		const struct tk_span *span = selection->spans[t].items;
		const struct tk_span *end = span + selection->spans[t].count;
		for (size_t row = 0; threads[t] != TK_NONE && row < from->waits.count; row++) {
			struct tk_wait wait = from->waits.items[row];
			while (span < end && span->end_ns <= wait.samples_start_ns)
				span++;
			if (span == end || span->start_ns > wait.samples_end_ns)
				continue;
			uint32_t *object = tk_map_slot(&objects, wait.object);
			if (*object == TK_NONE)
				*object = copy_wait_object(x, threads, wait.object);
			wait.object = *object;
			wait.waker = wait.waker == TK_NONE ? TK_NONE : threads[wait.waker];
			wait.waker_stack = wait.waker == TK_NONE
						   ? TK_NO_STACK
						   : copy_original_stack(x, wait.waker_stack);
			TK_PUSH(x->to->threads.items[threads[t]].waits, wait);
		}
	}
}

static void copy_counter(struct extraction *x, const struct tk_counter *from)
{
	struct tk_span range = x->result->selection->range;
	struct tk_counter counter = *from;
	memset(&counter.points, 0, sizeof counter.points);
	counter.process = copy_process(x, from->process);
	counter.name = copy_string(x, from->name);
	counter.unit = copy_string(x, from->unit);
	for (size_t i = 0; i < from->points.count; i++) {
		struct tk_counter_point point = from->points.items[i];
		if (point.time_ns >= range.start_ns && point.time_ns < range.end_ns)
			TK_PUSH(counter.points, point);
	}
	TK_PUSH(x->to->counters, counter);
}

static void copy_description(struct extraction *x)
{
	const struct tk_profile *from = x->from;
	struct tk_profile *to = x->to;
	to->format = copy_string(x, from->format);
	to->command = copy_string(x, from->command);
	to->host = copy_string(x, from->host);
	to->user = copy_string(x, from->user);
	to->start_unix_ns = from->start_unix_ns;
	to->duration_ns = TK_MIN(from->duration_ns, x->result->selection->range.end_ns);
	to->interval_ns = from->interval_ns;
	to->own_categories = from->own_categories;
	to->timeless = from->timeless;
	to->incomplete = from->incomplete;
	to->quality = from->quality;
	to->default_value = x->result->selection->value;
	for (size_t i = 0; i < from->warnings.count; i++)
		TK_PUSH(to->warnings, copy_string(x, from->warnings.items[i]));
	for (size_t i = 0; i < from->categories.count; i++) {
		struct tk_category category = from->categories.items[i];
		category.name = copy_string(x, category.name);
		category.color = copy_string(x, category.color);
		TK_PUSH(to->categories, category);
	}
	for (size_t i = 0; i < from->values.count; i++) {
		struct tk_value value = from->values.items[i];
		value.name = copy_string(x, value.name);
		value.unit = copy_string(x, value.unit);
		TK_PUSH(to->values, value);
	}
	for (size_t i = 0; i < from->streams.count; i++) {
		struct tk_stream stream = from->streams.items[i];
		stream.name = copy_string(x, stream.name);
		// A view's value has become an ordinary one.
		if (from->source)
			to->quality.lost += stream.lost;
		else
			TK_PUSH(to->streams, stream);
	}
}

struct tk_profile *tk_result_extract(const struct tk_result *result)
{
	const struct tk_profile *from = result->profile;
	TK_AUTO(free) uint32_t *libraries = TK_NEW(uint32_t, from->libraries.rows.count);
	TK_AUTO(free) uint32_t *functions = TK_NEW(uint32_t, tk_function_count(from));
	TK_AUTO(free) uint32_t *processes = TK_NEW(uint32_t, from->processes.count);
	TK_AUTO(free) uint32_t *rows = TK_NEW(uint32_t, from->stacks.count);
	TK_AUTO(free) uint32_t *original_rows = TK_NEW(uint32_t, from->stacks.count);
	struct extraction x = {result,    from, tk_profile_create(), libraries, functions,
			       processes, rows, original_rows};
	copy_description(&x);
	TK_AUTO(free) uint32_t *threads = TK_NEW(uint32_t, from->threads.count);
	for (uint32_t i = 0; i < from->threads.count; i++) {
		threads[i] =
			result->selection->threads[i] ? (uint32_t)x.to->threads.count : TK_NONE;
		if (result->selection->threads[i])
			copy_thread(&x, i);
	}
	if (result->selection->states & TK_ASLEEP_STATES)
		copy_waits(&x, threads);
	for (size_t i = 0; i < from->counters.count; i++)
		if (processes[from->counters.items[i].process])
			copy_counter(&x, &from->counters.items[i]);
	tk_map_release(&x.frames);
	tk_map_release(&x.grouped);
	free(x.pending.items);

	// Every row is a copy of one that passed the same checks.
	TK_AUTO(error) struct tokay_error *error = tk_profile_finish(x.to);
	if (error)
		abort();
	return x.to;
}

bool tk_result_is_whole(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	const struct tk_selection *selection = result->selection;
	if (result->transformed || result->invert || result->by || selection->factors ||
	    profile->source || selection->value != profile->default_value)
		return false;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const tk_spans *spans = &selection->spans[i];
		if (spans->count != 1 || spans->items->start_ns > -TK_MAX_TIME_NS ||
		    spans->items->end_ns < TK_MAX_TIME_NS)
			return false;
		bool all_running = !profile->threads.items[i].samples.state;
		if (selection->states != TK_ALL_STATES &&
		    !(all_running && selection->states >> TK_RUNNING & 1))
			return false;
	}
	return true;
}
