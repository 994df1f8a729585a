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

static tk_library_id copy_library(struct tk_copier *copier, tk_library_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (!copier->libraries[id.i]) {
		struct tk_library library = *tk_library(copier->from, id);
		library.name = tk_copy_string(copier, library.name);
		library.path = tk_copy_string(copier, library.path);
		library.build_id = tk_copy_string(copier, library.build_id);
		copier->libraries[id.i] =
			tk_libraries_intern(&copier->to->libraries, library).i + 1;
	}
	return (tk_library_id){copier->libraries[id.i] - 1};
}

static tk_func_id copy_func(struct tk_copier *copier, tk_func_id id)
{
	if (copier->funcs[id.i])
		return (tk_func_id){copier->funcs[id.i] - 1};
	struct tk_func func = *tk_func(copier->from, id);
	func.name = copy_text(copier, func.name, func.library.i != TK_NONE && !func.flags);
	func.library = copy_library(copier, func.library);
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

static tk_frame_id copy_frame(struct tk_copier *copier, tk_frame_id id)
{
	if (id.i == TK_NONE)
		return id;
	if (!copier->frames[id.i]) {
		struct tk_frame frame = *tk_frame(copier->from, id);
		frame.library = copy_library(copier, frame.library);
		frame.func = copy_func(copier, frame.func);
		frame.file = tk_copy_string(copier, frame.file);
		frame.category = copier->categories[frame.category];
		copier->frames[id.i] = tk_frames_intern(&copier->to->frames, frame).i + 1;
	}
	return (tk_frame_id){copier->frames[id.i] - 1};
}

static tk_stack_id copy_stack(struct tk_copier *copier, tk_stack_id id)
{
	const struct tk_stack_table *from = &copier->from->stacks;
	for (; id.i != TK_NONE && !copier->stacks[id.i]; id = from->parent[id.i])
		TK_PUSH(copier->path, id.i);
	tk_stack_id copied = id.i == TK_NONE ? id : (tk_stack_id){copier->stacks[id.i] - 1};
	while (copier->path.count) {
		uint32_t row = copier->path.items[--copier->path.count];
		copied = tk_stacks_intern(&copier->to->stacks, copied,
					  copy_frame(copier, from->frame[row]));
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
	tk_samples_reserve(to, from->count);
	for (size_t row = 0; row < from->count; row++) {
		struct tk_sample sample = tk_sample_at(from, row);
		sample.stack = copy_stack(copier, sample.stack);
		tk_samples_add(to, sample);
	}
	for (uint32_t value = 0; value < copier->from->values.count; value++)
		for (size_t row = 0; from->values[value] && row < from->count; row++)
			tk_samples_set_value(to, row, values[value], from->values[value][row]);
}

static void copy_marker(struct tk_copier *copier, const struct tk_thread *from,
			struct tk_marker marker, struct tk_thread *to)
{
	uint32_t first_field = (uint32_t)to->fields.count;
	for (size_t i = 0; i < marker.field_count; i++) {
		struct tk_field field = from->fields.items[marker.first_field + i];
		field.key = tk_copy_string(copier, field.key);
		if (field.type <= TK_FIELD_PATH)
			field.text = tk_copy_string(copier, field.text);
		else if (field.type == TK_FIELD_FLOW || field.type == TK_FIELD_FLOW_END)
			field.integer ^= copier->flow_mask;
		TK_PUSH(to->fields, field);
	}
	marker.first_field = first_field;
	marker.name = tk_copy_string(copier, marker.name);
	marker.text = tk_copy_string(copier, marker.text);
	marker.stack = copy_stack(copier, marker.stack);
	marker.category = copier->categories[marker.category];
	TK_PUSH(to->markers, marker);
}

static void copy_thread(struct tk_copier *copier, const struct tk_thread *from,
			uint32_t first_process, const uint32_t *values)
{
	struct tk_thread thread = {
		.process = first_process + from->process,
		.tid = from->tid,
		.name = tk_copy_string(copier, from->name),
		.pool = tk_copy_string(copier, from->pool),
		.main = from->main,
		.named = from->named,
		.entry = copy_frame(copier, from->entry),
		.start_ns = from->start_ns,
		.end_ns = from->end_ns,
	};
	copy_samples(copier, &from->samples, &thread.samples, values);
	for (size_t row = 0; row < from->markers.count; row++)
		copy_marker(copier, from, from->markers.items[row], &thread);
	TK_PUSH(copier->to->threads, thread);
}

static void copy_process(struct tk_copier *copier, struct tk_process process)
{
	process.name = tk_copy_string(copier, process.name);
	process.command = tk_copy_string(copier, process.command);
	process.sampler = copy_text(copier, process.sampler, true);
	TK_PUSH(copier->to->processes, process);
}

static void copy_counter(struct tk_copier *copier, const struct tk_counter *from,
			 uint32_t first_process)
{
	struct tk_counter counter = {
		.process = first_process + from->process,
		.name = tk_copy_string(copier, from->name),
		.unit = tk_copy_string(copier, from->unit),
		.cumulative = from->cumulative,
	};
	for (size_t row = 0; row < from->points.count; row++)
		TK_PUSH(counter.points, from->points.items[row]);
	TK_PUSH(copier->to->counters, counter);
}

void tk_copy_threads(struct tk_copier *copier, const uint32_t *values)
{
	const struct tk_profile *from = copier->from;
	copier->libraries = TK_NEW(uint32_t, from->libraries.rows.count);
	copier->funcs = TK_NEW(uint32_t, from->funcs.rows.count);
	copier->frames = TK_NEW(uint32_t, from->frames.rows.count);
	copier->stacks = TK_NEW(uint32_t, from->stacks.count);
	copy_categories(copier);

	uint32_t first_process = (uint32_t)copier->to->processes.count;
	for (size_t i = 0; i < from->processes.count; i++)
		copy_process(copier, from->processes.items[i]);
	for (size_t i = 0; i < from->threads.count; i++)
		copy_thread(copier, &from->threads.items[i], first_process, values);
	for (size_t i = 0; i < from->counters.count; i++)
		copy_counter(copier, &from->counters.items[i], first_process);
}
