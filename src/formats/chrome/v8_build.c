// Turns the nodes and samples of one V8 profile into stacks and a thread's samples.
#include "formats/chrome/v8.h"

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

static struct tokay_error *add_hits(struct tk_v8_tree *tree, const struct tk_v8_data *data,
				    struct tk_v8_part part, struct tk_samples *samples)
{
	for (size_t i = part.from.nodes; i < part.to.nodes; i++) {
		struct tk_v8_node node = data->nodes.items[i];
		struct tk_sample sample = {0};
		TK_TRY(tk_v8_tree_stack(tree, node.id, &sample.stack));
		if (node.hits > 0)
			tk_samples_set_value(samples, tk_samples_add(samples, sample), 0,
					     node.hits);
	}
	return NULL;
}

// A delta may be negative. Clamping it would push every later sample on, so add them all up, and
// leave the sorting to the profile.
static struct tokay_error *add_samples(struct tk_v8_tree *tree, const struct tk_v8_data *data,
				       struct tk_v8_part part, double *time_us,
				       struct tk_samples *samples)
{
	size_t count = part.to.samples - part.from.samples;
	size_t deltas = part.to.deltas - part.from.deltas;
	for (size_t i = 0; i < TK_MIN(count, deltas); i++) {
		*time_us += data->deltas_us.items[part.from.deltas + i];
		struct tk_sample sample = {.start_ns = tk_import_ns(*time_us, TK_NS_PER_US)};
		TK_TRY(tk_v8_tree_stack(tree, data->samples.items[part.from.samples + i],
					&sample.stack));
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
	for (size_t i = 0; i < part_count; i++)
		tk_v8_tree_add(&tree, data, parts[i]);
	for (size_t i = 0; i < part_count; i++)
		TK_TRY(profile->timeless ? add_hits(&tree, data, parts[i], samples)
					 : add_samples(&tree, data, parts[i], &start_us, samples));
	return NULL;
}
