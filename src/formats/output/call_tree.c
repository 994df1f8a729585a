// Lists the nodes of the analysis's call tree in the order that exporters write them.
#include "formats/output/call_tree.h"

#include "analysis/tree.h"

// For each row, the first function that has the name of its own. Free it.
static uint32_t *join_namesakes(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	TK_AUTO(free) uint32_t *first_of_name = TK_NEW(uint32_t, profile->strings.texts.count);
	for (uint32_t func = (uint32_t)profile->funcs.rows.count; func--;)
		first_of_name[tk_func(profile, (tk_func_id){func})->name.i] = func;
	uint32_t *functions = TK_NEW(uint32_t, result->rows.count);
	for (uint32_t row = 0; row < result->rows.count; row++)
		functions[row] =
			first_of_name[tk_func(profile, (tk_func_id){result->rows.function[row]})
					      ->name.i];
	return functions;
}

struct pending {
	const char *name;
	uint32_t function;
	uint32_t node;
};

// Backwards, since the last is taken first.
static int compare_pending(const void *a, const void *b)
{
	const struct pending *x = a, *y = b;
	int order = strcmp(y->name, x->name);
	return order ? order : (y->function > x->function) - (y->function < x->function);
}

static struct tk_call_tree list_nodes(const struct tk_result *result)
{
	const struct tk_profile *profile = result->profile;
	TK_AUTO(tree) struct tk_tree *tree = tk_tree_create(result, false);
	TK_ARRAY(struct tk_call_node) nodes = {0};
	TK_ARRAY(struct pending) pending = {0};
	for (uint32_t id = TK_TREE_TOP;; id = pending.items[--pending.count].node) {
		struct tk_node node = tk_tree_node(tree, id);
		if (id != TK_TREE_TOP)
			TK_PUSH(nodes, {node.total,
					node.self,
					{node.function},
					node.depth,
					node.category});
		struct tk_children children = tk_tree_children(tree, id);
		for (uint32_t child = children.first; child < children.first + children.count;
		     child++) {
			tk_func_id func = {tk_tree_node(tree, child).function};
			TK_PUSH(pending,
				{tk_string(profile, tk_func(profile, func)->name), func.i, child});
		}
		if (!pending.count)
			break;
		qsort(pending.items + pending.count - children.count, children.count,
		      sizeof *pending.items, compare_pending);
	}
	free(pending.items);
	return (struct tk_call_tree){nodes.items, nodes.count, result->total};
}

struct tokay_error *tk_call_tree_build(const struct tk_profile *profile,
				       enum tk_call_identity identity, struct tk_call_tree *out)
{
	TK_AUTO(result) struct tk_result *result = NULL;
	TK_TRY(tk_result_create(profile, &(struct tk_query){.states = TK_ALL_STATES}, &result));
	struct tk_result shown = *result;
	TK_AUTO(free)
	uint32_t *joined = identity == TK_CALLS_BY_NAME ? join_namesakes(result) : NULL;
	shown.rows.function = joined ? joined : result->rows.function;
	*out = list_nodes(&shown);
	return NULL;
}

void tk_call_tree_release(struct tk_call_tree *tree)
{
	free(tree->nodes);
}

struct tokay_error *tk_refuse_negative(const struct tk_profile *profile, const char *format)
{
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		const double *values = samples->values[profile->default_value];
		for (size_t row = 0; values && row < samples->count; row++)
			if (values[row] < 0)
				return tk_error("the profile has negative weights, which %s cannot "
						"show; export it as pprof or folded",
						format);
	}
	return NULL;
}
