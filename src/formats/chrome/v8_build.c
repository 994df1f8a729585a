// Turns the nodes and samples of one V8 profile into stacks and a thread's samples.
#include "formats/chrome/v8.h"

#include "base/search.h"

enum {
	// A node's stack while its callers are being followed.
	ON_PATH = TK_NONE - 1,
};

void tk_v8_tree_release(struct tk_v8_tree *tree)
{
	tk_map_release(&tree->frame_by_id);
	tk_map_release(&tree->parent_by_id);
	tk_map_release(&tree->stack_by_id);
	free(tree->path.items);
}

static tk_stack_id missing_node(struct tk_profile *profile)
{
	tk_profile_warn(profile, "some nodes of the CPU profile are missing; their samples are "
				 "under " TK_TRUNCATED_NAME);
	return tk_stacks_intern(&profile->stacks, TK_NO_STACK,
				tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
}

// Nodes may come in any order, so a node's callers get their stacks when it first needs them.
struct tokay_error *tk_v8_tree_stack(struct tk_v8_tree *tree, uint32_t id, tk_stack_id *out)
{
	tk_stack_id stack = TK_NO_STACK;
	do {
		uint32_t *known = tk_map_slot(&tree->stack_by_id, id);
		if (*known == ON_PATH)
			return tk_error("node %u of the CPU profile is its own ancestor", id);
		if (*known == TK_NONE && tk_map_get(&tree->frame_by_id, id) == TK_NONE)
			*known = missing_node(tree->profile).i;
		stack.i = *known;
		if (stack.i != TK_NONE)
			break;
		*known = ON_PATH;
		TK_PUSH(tree->path, id);
		id = tk_map_get(&tree->parent_by_id, id);
	} while (id != TK_NONE);

	while (tree->path.count) {
		id = tree->path.items[--tree->path.count];
		tk_frame_id frame = {tk_map_get(&tree->frame_by_id, id)};
		stack = tk_stacks_intern(&tree->profile->stacks, stack, frame);
		*tk_map_slot(&tree->stack_by_id, id) = stack.i;
	}
	*out = stack;
	return NULL;
}

void tk_v8_tree_add(struct tk_v8_tree *tree, const struct tk_v8_data *data, struct tk_v8_part part)
{
	for (size_t i = part.from.nodes; i < part.to.nodes; i++)
		*tk_map_slot(&tree->frame_by_id, data->nodes.items[i].id) =
			data->nodes.items[i].frame.i;
	for (size_t i = part.from.edges; i < part.to.edges; i++)
		*tk_map_slot(&tree->parent_by_id, data->edges.items[i].child) =
			data->edges.items[i].parent;
}

// The same stack, with its innermost frame at a line.
static tk_stack_id at_line(struct tk_profile *profile, tk_stack_id stack, uint32_t line)
{
	struct tk_frame frame = *tk_frame(profile, profile->stacks.frame[stack.i]);
	if (!(tk_func(profile, frame.func)->flags & TK_FUNC_MANAGED))
		return stack;
	frame.line = line;
	return tk_stacks_intern(&profile->stacks, profile->stacks.parent[stack.i],
				tk_frames_intern(&profile->frames, frame));
}

static void add_value(struct tk_samples *samples, tk_stack_id stack, double value)
{
	if (value > 0)
		tk_samples_set_value(samples,
				     tk_samples_add(samples, (struct tk_sample){.stack = stack}), 0,
				     value);
}

static struct tokay_error *add_hits(struct tk_v8_tree *tree, const struct tk_v8_data *data,
				    struct tk_v8_part part, struct tk_samples *samples)
{
	for (size_t i = part.from.nodes; i < part.to.nodes; i++) {
		struct tk_v8_node node = data->nodes.items[i];
		tk_stack_id stack = TK_NO_STACK;
		TK_TRY(tk_v8_tree_stack(tree, node.id, &stack));
		double placed = 0;
		for (uint32_t j = 0; node.hits > 0 && j < node.line_count; j++) {
			struct tk_v8_line line = data->lines.items[node.first_line + j];
			double so_far = TK_MIN((double)line.ticks_so_far, node.hits);
			add_value(samples, at_line(tree->profile, stack, line.line),
				  so_far - placed);
			placed = so_far;
		}
		add_value(samples, stack, node.hits - placed);
	}
	return NULL;
}

// The file says how many of a node's samples were on each line, but not which. So the samples are
// dealt out by a stride that visits every tick once, and spreads each line evenly over time.
struct dealer {
	const struct tk_v8_node *node;
	uint64_t ticks;
	uint64_t stride;
	uint64_t next;
};

struct dealers {
	struct tk_map by_id;
	TK_ARRAY(struct dealer) each;
};

static void tk_auto_dealers(struct dealers *dealers)
{
	tk_map_release(&dealers->by_id);
	free(dealers->each.items);
}

static bool are_coprime(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a == 1;
}

static void add_dealers(struct dealers *dealers, const struct tk_v8_data *data,
			struct tk_v8_part part)
{
	for (size_t i = part.from.nodes; i < part.to.nodes; i++) {
		const struct tk_v8_node *node = &data->nodes.items[i];
		if (!node->line_count)
			continue;
		uint64_t ticks =
			data->lines.items[node->first_line + node->line_count - 1].ticks_so_far;
		uint64_t stride = (uint64_t)((double)ticks * 0.618);
		while (!are_coprime(stride, ticks))
			stride++;
		*tk_map_slot(&dealers->by_id, node->id) = (uint32_t)dealers->each.count;
		TK_PUSH(dealers->each, {node, ticks, stride});
	}
}

static uint32_t deal_line(struct dealer *dealer, const struct tk_v8_data *data)
{
	const struct tk_v8_line *lines = &data->lines.items[dealer->node->first_line];
	uint64_t tick = dealer->next;
	dealer->next = (tick + dealer->stride) % dealer->ticks;
	return lines[TK_LOWER_BOUND(i, dealer->node->line_count, lines[i].ticks_so_far <= tick)]
		.line;
}

// A delta may be negative. Clamping it would push every later sample on, so add them all up, and
// leave the sorting to the profile.
static struct tokay_error *add_samples(struct tk_v8_tree *tree, const struct tk_v8_data *data,
				       struct tk_v8_part part, struct dealers *dealers,
				       double *time_us, struct tk_samples *samples)
{
	size_t count = part.to.samples - part.from.samples;
	size_t deltas = part.to.deltas - part.from.deltas;
	for (size_t i = 0; i < TK_MIN(count, deltas); i++) {
		*time_us += data->deltas_us.items[part.from.deltas + i];
		struct tk_sample sample = {.start_ns = tk_import_ns(*time_us, TK_NS_PER_US)};
		uint32_t id = data->samples.items[part.from.samples + i];
		TK_TRY(tk_v8_tree_stack(tree, id, &sample.stack));
		uint32_t dealer = tk_map_get(&dealers->by_id, id);
		if (dealer < dealers->each.count)
			sample.stack = at_line(tree->profile, sample.stack,
					       deal_line(&dealers->each.items[dealer], data));
		tk_samples_add(samples, sample);
	}
	if (count > deltas) {
		tree->profile->quality.lost += count - deltas;
		tk_profile_warn(tree->profile, "samples that have no time are left out");
	}
	return NULL;
}

struct tokay_error *tk_v8_build(const struct tk_v8_data *data, const struct tk_v8_part *parts,
				size_t part_count, double start_us, struct tk_profile *profile,
				struct tk_samples *samples)
{
	TK_AUTO(v8_tree) struct tk_v8_tree tree = {profile};
	TK_AUTO(dealers) struct dealers dealers = {0};
	for (size_t i = 0; i < part_count; i++) {
		tk_v8_tree_add(&tree, data, parts[i]);
		add_dealers(&dealers, data, parts[i]);
	}
	for (size_t i = 0; i < part_count; i++)
		TK_TRY(profile->timeless
			       ? add_hits(&tree, data, parts[i], samples)
			       : add_samples(&tree, data, parts[i], &dealers, &start_us, samples));
	return NULL;
}
