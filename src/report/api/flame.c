// The boxes of a flame graph that are wide enough to be seen.
#include "report/api/shapes.h"

enum {
	// A box's edges are written as whole millionths of the width, which is quicker than a
	// double.
	PARTS = 1000000,
};

struct box {
	uint32_t node;
	uint32_t depth;
	double start;
	double end;
	const char *name;
};

// In order of depth.
typedef TK_ARRAY(struct box) boxes;

// In a difference this is the sum of the two sides' shares, so that a node which only one side has
// is still drawn.
static double breadth_of(struct tk_view *view, const struct tk_item *item)
{
	if (!view->diff)
		return fmax(item->total, 0);
	double breadth = 0;
	for (enum tk_side side = TK_BEFORE; side < TK_SIDES; side++) {
		double whole = tk_diff_result(view->diff, side)->total;
		breadth += whole > 0 ? fmax(item->total_change.cost[side], 0) / whole : 0;
	}
	return breadth;
}

static int compare_names(const void *a, const void *b)
{
	const struct box *x = a, *y = b;
	int order = strcmp(x->name, y->name);
	return order ? order : (x->node > y->node) - (x->node < y->node);
}

// Children that are too narrow leave their room at the right, with the parent's own cost.
static void add_children(struct tk_view *view, boxes *all, struct box parent, double narrowest)
{
	struct tk_children children = tk_view_children(view, parent.node);
	uint32_t end = children.first + children.count;
	double sum = 0;
	for (uint32_t node = children.first; node < end; node++) {
		struct tk_item item = tk_view_node(view, node);
		sum += breadth_of(view, &item);
	}
	// Negative costs can make children add up to more than their parent.
	struct tk_item own = tk_view_node(view, parent.node);
	double scale = (parent.end - parent.start) / fmax(sum, breadth_of(view, &own));

	size_t first = all->count;
	for (uint32_t node = children.first; node < end; node++) {
		struct tk_item item = tk_view_node(view, node);
		double width = breadth_of(view, &item) * scale;
		if (width >= narrowest)
			TK_PUSH(*all, {node, item.depth, 0, width,
				       tk_view_function(view, item.shown.function).name});
	}
	if (all->count > first)
		qsort(all->items + first, all->count - first, sizeof *all->items, compare_names);
	for (size_t i = first; i < all->count; i++) {
		all->items[i].start = i == first ? parent.start : all->items[i - 1].end;
		all->items[i].end += all->items[i].start;
	}
}

static void lay_out(struct tk_view *view, uint32_t zoom, uint32_t width, boxes *all)
{
	// Rounding must not lose a box of just one column.
	double narrowest = 0.999999 / width;
	size_t next = 0;
	if (zoom == TK_TREE_TOP) {
		add_children(view, all, (struct box){.node = TK_TREE_TOP, .end = 1}, narrowest);
	} else {
		next = tk_view_node(view, zoom).depth;
		TK_RESERVE(*all, next + 1);
		all->count = next + 1;
		for (uint32_t depth = (uint32_t)next + 1; depth--;
		     zoom = tk_view_node(view, zoom).parent)
			all->items[depth] = (struct box){.node = zoom, .depth = depth, .end = 1};
	}
	for (; next < all->count; next++)
		add_children(view, all, all->items[next], narrowest);
}

static void destroy_boxes(void *value)
{
	free(((boxes *)value)->items);
	free(value);
}

static const boxes *boxes_of(struct tk_view *view, const struct tk_request *request)
{
	uint32_t zoom = tk_view_find(view, request->node);
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u %u", zoom, request->axis.width);
	boxes *all = tk_cache_get(&view->flame, &key);
	if (!all) {
		all = TK_NEW(boxes, 1);
		lay_out(view, zoom == TK_NONE ? TK_TREE_TOP : zoom, request->axis.width, all);
		tk_cache_put(&view->flame, &key, all, destroy_boxes, 1);
	}
	return all;
}

static void put_edge(struct tk_json *json, const char *key, double edge)
{
	tk_json_integer(json, key, llround(edge * PARTS));
	tk_buffer_text(json->out, "e-6");
}

static void put_box(struct tk_json *json, struct tk_view *view, struct tk_map *frames,
		    const struct box *box)
{
	struct tk_item item = tk_view_node(view, box->node);
	tk_json_object(json, NULL);
	tk_api_put_cost(json, view, &item, false);
	tk_json_integer(json, "node", tk_view_path(view, box->node));
	tk_json_integer(json, "parent", tk_view_path(view, item.parent));
	tk_json_integer(json, "depth", box->depth);
	put_edge(json, "start", box->start);
	put_edge(json, "end", box->end);
	tk_json_integer(json, "frame", tk_api_frame_index(frames, item.shown));
	tk_json_end_object(json);
}

struct tokay_error *tk_api_flame(struct tk_api *api, const struct tk_request *request,
				 struct tk_json *json)
{
	struct tk_view *view;
	TK_TRY(tk_view_open(api, request, &view));
	const boxes *all = boxes_of(view, request);
	uint32_t row_count = all->count ? all->items[all->count - 1].depth + 1 : 0;
	size_t end = tk_request_page_end(request, row_count);

	TK_AUTO(map) struct tk_map frames = {0};
	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_json_integer(json, "row_count", row_count);
	tk_json_array(json, "boxes");
	for (size_t i = 0; i < all->count && all->items[i].depth < end; i++)
		if (all->items[i].depth >= request->first)
			put_box(json, view, &frames, &all->items[i]);
	tk_json_end_array(json);
	tk_api_put_frames(json, view, &frames);
	tk_json_end_object(json);
	return NULL;
}
