// Copies threads from one profile to another, with just the table rows that they use.
#include "profile/copy.h"

void tk_copier_release(struct tk_copier *copier)
{
	free(copier->strings[0]);
	free(copier->strings[1]);
	free(copier->libraries);
	free(copier->funcs);
	free(copier->frames);
	free(copier->stacks);
	free(copier->path.items);
	free(copier->process_rows.items);
	free(copier->thread_rows.items);
	free(copier->counter_rows.items);
}

static tk_string_id copy_text(struct tk_copier *copier, tk_string_id id, bool symbol)
{
	if (!copier->strings[symbol])
		copier->strings[symbol] = TK_NEW(uint32_t, copier->from->strings.texts.count);
	uint32_t *copied = &copier->strings[symbol][id.i];
	if (!*copied) {
		const char *text = tk_string(copier->from, id);
		if (copier->rewrite)
			text = copier->rewrite(copier->context, text, symbol);
		*copied = tk_intern(copier->to, text).i + 1;
	}
	return (tk_string_id){*copied - 1};
}

tk_string_id tk_copy_string(struct tk_copier *copier, tk_string_id id)
{
	return copy_text(copier, id, false);
}

tk_library_id tk_copy_library(struct tk_copier *copier, tk_library_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (!copier->libraries[id.i]) {
		struct tk_library library = *tk_library(copier->from, id);
		library.name = tk_copy_string(copier, library.name);
		library.path = tk_copy_string(copier, library.path);
		library.build_id = tk_copy_string(copier, library.build_id);
		struct tk_library_table *table = &copier->to->libraries;
		tk_library_id copied = copier->keep_libraries_apart
					       ? tk_libraries_add(table, library)
					       : tk_libraries_intern(table, library);
		copier->libraries[id.i] = copied.i + 1;
	}
	return (tk_library_id){copier->libraries[id.i] - 1};
}

static tk_func_id copy_func(struct tk_copier *copier, tk_func_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (copier->funcs[id.i])
		return (tk_func_id){copier->funcs[id.i] - 1};
	struct tk_func func = *tk_func(copier->from, id);
	func.name = copy_text(copier, func.name, func.library.i != TK_NONE && !func.flags);
	func.library = tk_copy_library(copier, func.library);
	func.file = tk_copy_string(copier, func.file);

	struct tk_func_table *funcs = &copier->to->funcs;
	size_t known = funcs->rows.count;
	tk_func_id copied = tk_funcs_intern(funcs, func);
	if (copier->keep_funcs_apart && copied.i < known) {
		func.distinction = ~(uint64_t)known;
		copied = tk_funcs_add(funcs, func);
	}
	copier->funcs[id.i] = copied.i + 1;
	return copied;
}

tk_frame_id tk_copy_frame(struct tk_copier *copier, tk_frame_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (!copier->frames[id.i]) {
		struct tk_frame frame = *tk_frame(copier->from, id);
		frame.library = tk_copy_library(copier, frame.library);
		frame.func = copy_func(copier, frame.func);
		frame.file = tk_copy_string(copier, frame.file);
		frame.category = copier->categories[frame.category];
		copier->frames[id.i] = tk_frames_intern(&copier->to->frames, frame).i + 1;
	}
	return (tk_frame_id){copier->frames[id.i] - 1};
}

tk_stack_id tk_copy_stack(struct tk_copier *copier, tk_stack_id id)
{
	const struct tk_stack_table *from = &copier->from->stacks;
	for (; id.i != TK_NONE && !copier->stacks[id.i]; id = from->parent[id.i])
		TK_PUSH(copier->path, id.i);
	tk_stack_id copied = id.i == TK_NONE ? id : (tk_stack_id){copier->stacks[id.i] - 1};
	while (copier->path.count) {
		uint32_t row = copier->path.items[--copier->path.count];
		copied = tk_stacks_intern(&copier->to->stacks, copied,
					  tk_copy_frame(copier, from->frame[row]));
		copier->stacks[row] = copied.i + 1;
	}
	return copied;
}

static void copy_categories(struct tk_copier *copier)
{
	struct tk_profile *to = copier->to;
	memset(copier->categories, TK_NO_CATEGORY, sizeof copier->categories);
	for (size_t i = 0; i < copier->from->categories.count; i++) {
		const struct tk_category *category = &copier->from->categories.items[i];
		size_t known = to->categories.count;
		copier->categories[i] = tk_profile_category(
			to, tk_string(to, tk_copy_string(copier, category->name)),
			tk_string(copier->from, category->color));
		if (to->categories.count > known)
			to->categories.items[known].platform = category->platform;
	}
}

static void copy_samples(struct tk_copier *copier, const struct tk_samples *from,
			 struct tk_samples *to, const uint32_t *values)
{
	size_t first = to->count;
	tk_samples_reserve(to, first + from->count);
	for (size_t row = 0; row < from->count; row++) {
		struct tk_sample sample = tk_sample_at(from, row);
		sample.stack = tk_copy_stack(copier, sample.stack);
		tk_samples_add(to, sample);
	}
	for (uint32_t value = 0; value < copier->from->values.count; value++)
		for (size_t row = 0; from->values[value] && row < from->count; row++)
			tk_samples_set_value(to, first + row, values[value],
					     from->values[value][row]);
}

static void copy_streams(struct tk_copier *copier)
{
	struct tk_profile *to = copier->to;
	for (size_t i = 0; i < copier->from->streams.count; i++) {
		const struct tk_stream *stream = &copier->from->streams.items[i];
		copier->streams[i] =
			tk_profile_stream(to, tk_string(to, tk_copy_string(copier, stream->name)),
					  stream->kind, stream->interval);
		if (copier->streams[i] == TK_NONE)
			tk_profile_warn(to, "only the first %d heaps and events were kept",
					TK_MAX_STREAMS);
	}
}

static void copy_stream_samples(struct tk_copier *copier, const tk_stream_samples *from,
				tk_stream_samples *to)
{
	for (size_t row = 0; row < from->count; row++) {
		struct tk_stream_sample sample = from->items[row];
		if (copier->streams[sample.stream] == TK_NONE ||
		    (sample.repeated && copier->skip_repeated))
			continue;
		sample.stream = (uint8_t)copier->streams[sample.stream];
		sample.stack = tk_copy_stack(copier, sample.stack);
		TK_PUSH(*to, sample);
	}
}

struct tk_field tk_copy_field(struct tk_copier *copier, struct tk_field field)
{
	field.key = tk_copy_string(copier, field.key);
	if (field.type <= TK_FIELD_PATH)
		field.text = tk_copy_string(copier, field.text);
	else if (field.type == TK_FIELD_FLOW || field.type == TK_FIELD_FLOW_END)
		field.integer ^= copier->flow_mask;
	return field;
}

struct tk_marker tk_copy_marker(struct tk_copier *copier, struct tk_marker marker)
{
	marker.name = tk_copy_string(copier, marker.name);
	marker.text = tk_copy_string(copier, marker.text);
	marker.stack = tk_copy_stack(copier, marker.stack);
	marker.category = copier->categories[marker.category];
	return marker;
}

static void append_marker(struct tk_copier *copier, const struct tk_thread *from,
			  struct tk_marker marker, struct tk_thread *to)
{
	uint32_t first_field = (uint32_t)to->fields.count;
	for (size_t i = 0; i < marker.field_count; i++)
		TK_PUSH(to->fields,
			tk_copy_field(copier, from->fields.items[marker.first_field + i]));
	marker.first_field = first_field;
	TK_PUSH(to->markers, tk_copy_marker(copier, marker));
}

// The row of `to` that a row goes to, which is cleared if it is new.
#define PLACE(table, rows, row)                                      \
	({                                                           \
		if ((rows).items[row] == TK_NONE) {                  \
			(rows).items[row] = (uint32_t)(table).count; \
			TK_PUSH(table, {0});                         \
		}                                                    \
		&(table).items[(rows).items[row]];                   \
	})

void tk_copy_thread(struct tk_copier *copier, uint32_t row, const uint32_t *values)
{
	const struct tk_thread *from = &copier->from->threads.items[row];
	struct tk_thread *to = PLACE(copier->to->threads, copier->thread_rows, row);
	to->process = copier->process_rows.items[from->process];
	to->tid = from->tid;
	to->name = tk_copy_string(copier, from->name);
	to->earlier_names = tk_copy_string(copier, from->earlier_names);
	to->pool = tk_copy_string(copier, from->pool);
	to->main = from->main;
	to->named = from->named;
	to->left_out = from->left_out;
	to->entry = tk_copy_frame(copier, from->entry);
	to->start_ns = from->start_ns;
	to->end_ns = from->end_ns;
	copy_samples(copier, &from->samples, &to->samples, values);
	copy_stream_samples(copier, &from->stream_samples, &to->stream_samples);
	for (size_t i = 0; i < from->markers.count; i++)
		append_marker(copier, from, from->markers.items[i], to);
}

void tk_copy_process(struct tk_copier *copier, uint32_t row)
{
	struct tk_process process = copier->from->processes.items[row];
	process.name = tk_copy_string(copier, process.name);
	process.command = tk_copy_string(copier, process.command);
	process.title = tk_copy_string(copier, process.title);
	process.label = (tk_string_id){0};
	process.no_agent_reason = tk_copy_string(copier, process.no_agent_reason);
	process.sampler = copy_text(copier, process.sampler, true);
	*PLACE(copier->to->processes, copier->process_rows, row) = process;
}

void tk_copy_counter(struct tk_copier *copier, uint32_t row)
{
	const struct tk_counter *from = &copier->from->counters.items[row];
	struct tk_counter *to = PLACE(copier->to->counters, copier->counter_rows, row);
	to->process = copier->process_rows.items[from->process];
	to->name = tk_copy_string(copier, from->name);
	to->unit = tk_copy_string(copier, from->unit);
	to->cumulative = from->cumulative;
	for (size_t i = 0; i < from->points.count; i++)
		TK_PUSH(to->points, from->points.items[i]);
}

static uint32_t copied_row(const tk_rows *rows, uint32_t row)
{
	return row == TK_NONE ? row : rows->items[row];
}

// Waits refer to other threads, so they are copied when all threads have their rows.
static void copy_waits(struct tk_copier *copier)
{
	const struct tk_profile *from = copier->from;
	uint32_t first_object = (uint32_t)copier->to->wait_objects.count;
	for (size_t row = 0; row < from->wait_objects.count; row++) {
		struct tk_wait_object object = from->wait_objects.items[row];
		object.process = copied_row(&copier->process_rows, object.process);
		object.peer = copied_row(&copier->thread_rows, object.peer);
		object.name = tk_copy_string(copier, object.name);
		object.label = (tk_string_id){0};
		TK_PUSH(copier->to->wait_objects, object);
	}
	for (size_t t = 0; t < from->threads.count; t++) {
		struct tk_thread *to = &copier->to->threads.items[copier->thread_rows.items[t]];
		for (size_t row = 0; row < from->threads.items[t].waits.count; row++) {
			struct tk_wait wait = from->threads.items[t].waits.items[row];
			wait.object += first_object;
			wait.waker = copied_row(&copier->thread_rows, wait.waker);
			wait.waker_stack = tk_copy_stack(copier, wait.waker_stack);
			TK_PUSH(to->waits, wait);
		}
	}
}

static void fill_with_none(tk_rows *rows, size_t count)
{
	while (rows->count < count)
		TK_PUSH(*rows, TK_NONE);
}

void tk_copy_begin(struct tk_copier *copier)
{
	const struct tk_profile *from = copier->from;
	copier->libraries = TK_NEW(uint32_t, from->libraries.rows.count);
	copier->funcs = TK_NEW(uint32_t, from->funcs.rows.count);
	copier->frames = TK_NEW(uint32_t, from->frames.rows.count);
	copier->stacks = TK_NEW(uint32_t, from->stacks.count);
	fill_with_none(&copier->process_rows, from->processes.count);
	fill_with_none(&copier->thread_rows, from->threads.count);
	fill_with_none(&copier->counter_rows, from->counters.count);
	copy_categories(copier);
	copy_streams(copier);
}

void tk_copy_threads(struct tk_copier *copier, const uint32_t *values)
{
	const struct tk_profile *from = copier->from;
	if (!copier->stacks)
		tk_copy_begin(copier);
	for (uint32_t row = 0; row < from->processes.count; row++)
		tk_copy_process(copier, row);
	for (uint32_t row = 0; row < from->threads.count; row++)
		tk_copy_thread(copier, row, values);
	for (uint32_t row = 0; row < from->counters.count; row++)
		tk_copy_counter(copier, row);
	copy_waits(copier);
	for (size_t row = 0; row < from->frees.count; row++)
		TK_PUSH(copier->to->frees, from->frees.items[row]);
	for (size_t row = 0; row < from->streams.count; row++)
		if (copier->streams[row] != TK_NONE)
			copier->to->streams.items[copier->streams[row]].lost +=
				from->streams.items[row].lost;
}
