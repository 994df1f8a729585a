// Turns the lines of an indented call graph into samples.
#include "formats/macos/call_graph.h"

#include <inttypes.h>

#include "formats/input/scan.h"
#include "formats/macos/waits.h"
#include "profile/naming.h"

// A node whose deeper lines may not all have been read.
struct tk_open_node {
	// Its count, and its steps, are what those lines have not yet taken.
	struct tk_call_graph_node node;
	tk_stack_id stack;
	size_t first_own_steps;
};

void tk_call_graph_release(struct tk_call_graph *graph)
{
	TK_CLEAR(graph->path);
	TK_CLEAR(graph->own_steps);
}

bool tk_call_graph_take_count(struct tk_slice *line, struct tk_call_graph_node *node)
{
	struct tk_slice rest = *line;
	while (!tk_slice_is_empty(rest) && *rest.start && strchr(" +!:|*", *rest.start))
		rest.start++;
	node->column = (size_t)(rest.start - line->start);
	if (tk_slice_starts_with(rest, "0x") || !tk_slice_take_number(&rest, &node->count) ||
	    !tk_slice_starts_with(rest, " "))
		return false;
	*line = tk_slice_trim(rest);
	return true;
}

static void add_sample(struct tk_call_graph *graph, struct tk_sample sample, double count)
{
	struct tk_samples *samples = &graph->profile->threads.items[graph->thread].samples;
	tk_samples_set_value(samples, tk_samples_add(samples, sample), 0, count);
}

static void keep_own_steps(struct tk_call_graph *graph, struct tk_steps steps)
{
	if (steps.first < steps.end)
		TK_PUSH(graph->own_steps, steps);
}

// A node's own samples were taken at the steps that no deeper line has. There are as many of those
// as samples, unless the thread was missed at some.
static void spread_over_steps(struct tk_call_graph *graph, const struct tk_open_node *open,
			      struct tk_sample sample)
{
	const struct tk_steps *runs = graph->own_steps.items;
	double step_ns = (double)graph->profile->interval_ns, steps = 0;
	for (size_t i = open->first_own_steps; i < graph->own_steps.count; i++)
		steps += (double)(runs[i].end - runs[i].first);
	for (size_t i = open->first_own_steps; i < graph->own_steps.count; i++) {
		double length = (double)(runs[i].end - runs[i].first);
		sample.start_ns = tk_import_ns((double)runs[i].first - 1, step_ns);
		sample.duration_ns = tk_import_ns(length, step_ns);
		add_sample(graph, sample, (double)open->node.count * length / steps);
	}
}

static void close_node(struct tk_call_graph *graph)
{
	struct tk_profile *profile = graph->profile;
	const struct tk_open_node *open = &graph->path.items[--graph->path.count];
	struct tk_sample sample = {.stack = open->stack, .state = open->node.state};
	keep_own_steps(graph, open->node.steps);
	if (open->node.count) {
		if (sample.stack.i == TK_NONE)
			sample.stack = tk_stacks_intern(
				&profile->stacks, TK_NO_STACK,
				tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
		if (sample.state == TK_BLOCKED && tk_macos_is_idle(profile, sample.stack))
			sample.state = TK_IDLE;
		if (graph->own_steps.count > open->first_own_steps)
			spread_over_steps(graph, open, sample);
		else
			add_sample(graph, sample, (double)open->node.count);
	}
	graph->own_steps.count = open->first_own_steps;
}

struct tokay_error *tk_call_graph_add(struct tk_call_graph *graph, const struct tk_lines *lines,
				      struct tk_call_graph_node node)
{
	while (graph->path.count &&
	       graph->path.items[graph->path.count - 1].node.column >= node.column)
		close_node(graph);

	tk_stack_id stack = TK_NO_STACK;
	if (graph->path.count) {
		struct tk_open_node *open = &graph->path.items[graph->path.count - 1];
		struct tk_call_graph_node *caller = &open->node;
		if (node.count > caller->count)
			return tk_lines_error(lines, "a function has more samples than its caller");
		caller->count -= node.count;
		keep_own_steps(graph,
			       (struct tk_steps){caller->steps.first,
						 TK_MIN(node.steps.first, caller->steps.end)});
		caller->steps.first = TK_MAX(caller->steps.first, node.steps.end);
		stack = open->stack;
	}
	if (node.frame.i != TK_NONE)
		stack = tk_stacks_intern(&graph->profile->stacks, stack, node.frame);
	TK_PUSH(graph->path, {node, stack, graph->own_steps.count});
	return NULL;
}

void tk_call_graph_close(struct tk_call_graph *graph)
{
	while (graph->path.count)
		close_node(graph);
}

struct tokay_error *tk_call_graph_cut(struct tk_call_graph *graph, const struct tk_lines *lines)
{
	struct tk_profile *profile = graph->profile;
	while (graph->path.count)
		profile->quality.lost += graph->path.items[--graph->path.count].node.count;
	bool any_sample = false;
	for (size_t i = 0; i < profile->threads.count; i++)
		any_sample |= profile->threads.items[i].samples.count > 0;
	if (!any_sample)
		return tk_lines_error(lines,
				      "the report is cut short before its first whole stack");
	profile->incomplete = true;
	tk_profile_warn(profile,
			"line %" PRIu64 ": the report is cut short; what came before is shown",
			lines->number);
	return NULL;
}

tk_frame_id tk_macos_frame(struct tk_profile *profile, const struct tk_macos_place *place)
{
	struct tk_frame frame = tk_frame_of(TK_NO_FUNC);
	if (!tk_slice_is_empty(place->library))
		frame.library = tk_libraries_intern(
			&profile->libraries,
			(struct tk_library){.name = tk_import_slice(profile, place->library)});
	if (place->in_kernel)
		frame.category = tk_profile_category(profile, "Kernel", "orange");

	// Code inlined from a header has that header's name, so the file is the frame's alone.
	struct tk_slice file = place->source, line_text;
	uint64_t line;
	if (tk_slice_split_last(&file, ":", &line_text) &&
	    tk_slice_take_number(&line_text, &line) && line < TK_NONE) {
		frame.file = tk_import_slice(profile, file);
		frame.line = (uint32_t)line;
	}

	if (tk_slice_is_empty(place->function) || tk_slice_starts_with(place->function, "???"))
		frame.func = tk_profile_unnamed_func(profile, frame.library, place->address);
	else
		frame.func = tk_funcs_intern(
			&profile->funcs,
			(struct tk_func){.name = tk_import_slice(profile, place->function),
					 .library = frame.library});
	return tk_frames_intern(&profile->frames, frame);
}
