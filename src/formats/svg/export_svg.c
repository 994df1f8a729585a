// Writes a flame graph as one SVG file, with its roots at the top.
//
// The frames are in the file as plain shapes, for where scripts do not run, as in an <img>.
// Elsewhere flame.js draws them anew from the tree that follows them.
#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "formats/export.h"
#include "formats/output/call_tree.h"
#include "report/json.h"

static const char style[] = {
#include "flame.css.inc"
};
static const char script[] = {
#include "flame.js.inc"
};

enum {
	ROW_HEIGHT = 19,
	GRAPH_TOP = 62,
	MOST_ROWS = 400, // At a time: browsers refuse a much taller picture.
	MOST_NODES = 250000,
	// The width that plain shapes are chosen for, and that a letter takes of it.
	USUAL_PIXELS = 1600,
	LETTER_PIXELS = 5,
	LONGEST_TITLE_BYTES = 1000,
};

#define NS_PER_MS 1e6
#define ALL_COLOR "#d5d8de"

struct graph {
	const struct tk_profile *profile;
	struct tk_call_tree tree;
	const char *unit;
	double ns_per_unit;
	double least_total; // Only heavier nodes are kept.
	struct tk_buffer *out;
};

static const struct tk_func *func_of(const struct graph *graph, const struct tk_call_node *node)
{
	return tk_func(graph->profile, node->func);
}

// The category chooses the hue and the name its shade, so a function always looks the same. Code
// of no special category gets the usual warm colours.
static void put_color(struct tk_buffer *out, const struct graph *graph,
		      const struct tk_call_node *node)
{
	static const struct {
		const char *color;
		int hue, spread, saturation;
	} hues[] = {
		{"blue", 208, 14, 80},        {"lightblue", 188, 14, 60},
		{"green", 125, 25, 45},       {"lightgreen", 85, 20, 52},
		{"purple", 262, 16, 75},      {"magenta", 312, 16, 65},
		{"yellow", 44, 10, 85},       {"orange", 20, 10, 90},
		{"red", 355, 10, 80},         {"lightred", 345, 10, 80},
		{"brown", 25, 10, 35},        {"darkgrey", 220, 10, 10},
		{"transparent", 220, 10, 10}, {"", 8, 42, 90},
	};
	const struct tk_profile *profile = graph->profile;
	const struct tk_category *category = &profile->categories.items[node->category];
	size_t i = 0;
	while (i + 1 < TK_COUNT(hues) &&
	       strcmp(hues[i].color, tk_string(profile, category->color)) != 0)
		i++;
	const struct tk_func *func = func_of(graph, node);
	const char *name = tk_string(profile, func->name);
	uint64_t hash = tk_hash_bytes(name, strlen(name));
	tk_buffer_printf(out, "hsl(%d,%d%%,%d%%)",
			 hues[i].hue + (int)(hash % (unsigned)hues[i].spread),
			 func->flags & TK_FUNC_SYNTHETIC ? 0 : hues[i].saturation,
			 68 + (int)(hash >> 32 & 7));
}

static void put_shortened(struct tk_buffer *out, const char *text, size_t most_bytes)
{
	size_t length = strnlen(text, most_bytes);
	while (length && ((uint8_t)text[length] & 0xc0) == 0x80)
		length--;
	TK_AUTO(free) char *start = tk_strndup(text, length);
	tk_put_xml_text(out, start);
	tk_buffer_text(out, text[length] ? "…" : "");
}

static void put_amount(const struct graph *graph, double amount)
{
	tk_buffer_printf(graph->out, "%.15g ",
			 fabs(amount) < 1 ? amount : round(amount * 100) / 100);
	tk_put_xml_text(graph->out, graph->unit);
}

// A NULL node stands for all.
static void put_shape(const struct graph *graph, const struct tk_call_node *node, double start)
{
	struct tk_buffer *out = graph->out;
	const char *name = node ? tk_string(graph->profile, func_of(graph, node)->name) : "all";
	double size = node ? node->total / graph->tree.total : 1;
	tk_buffer_printf(out, "<svg x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\"><title>",
			 100 * start, node ? (node->depth + 1) * ROW_HEIGHT : 0, 100 * size,
			 ROW_HEIGHT - 1);
	put_shortened(out, name, LONGEST_TITLE_BYTES);
	tk_buffer_text(out, " (");
	put_amount(graph, node ? node->total : graph->tree.total);
	tk_buffer_printf(out, ", %.2f%%)</title>", 100 * size);
	tk_buffer_text(out, "<rect width=\"100%\" height=\"100%\" rx=\"2\" fill=\"");
	if (node)
		put_color(out, graph, node);
	tk_buffer_text(out, node ? "\"/>" : ALL_COLOR "\"/>");
	size_t letters = (size_t)(size * USUAL_PIXELS / LETTER_PIXELS);
	if (letters > 4) {
		tk_buffer_printf(out, "<text x=\"4\" y=\"%d\">", ROW_HEIGHT - 6);
		put_shortened(out, name, letters);
		tk_buffer_text(out, "</text>");
	}
	tk_buffer_text(out, "</svg>\n");
}

static bool is_wide(const struct graph *graph, const struct tk_call_node *node)
{
	return node->total / graph->tree.total * USUAL_PIXELS >= 0.5;
}

static void put_shapes(const struct graph *graph)
{
	tk_buffer_printf(graph->out,
			 "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%d\">\n",
			 GRAPH_TOP, MOST_ROWS * ROW_HEIGHT);
	put_shape(graph, NULL, 0);
	double next_start[MOST_ROWS] = {0}; // By depth.
	for (size_t i = 0; i < graph->tree.count; i++) {
		const struct tk_call_node *node = &graph->tree.nodes[i];
		if (node->depth + 1 >= MOST_ROWS)
			continue;
		double start = next_start[node->depth + 1] = next_start[node->depth];
		next_start[node->depth] += node->total / graph->tree.total;
		if (is_wide(graph, node))
			put_shape(graph, node, start);
	}
	tk_buffer_text(graph->out, "</svg>\n");
}

static void put_func(struct tk_json *json, const char *name, const char *library, const char *color)
{
	tk_json_object(json, NULL);
	tk_json_text(json, "name", name);
	tk_json_text(json, "library", library);
	tk_json_text(json, "color", color);
	tk_json_end_object(json);
}

// Returns each function's place in the array, where 0 stands for all. Free it.
static uint32_t *put_funcs(struct tk_json *json, const struct graph *graph)
{
	const struct tk_profile *profile = graph->profile;
	uint32_t *numbers = TK_NEW(uint32_t, profile->funcs.rows.count), count = 0;
	tk_json_array(json, "funcs");
	put_func(json, "all", "", ALL_COLOR);
	for (size_t i = 0; i < graph->tree.count; i++) {
		const struct tk_call_node *node = &graph->tree.nodes[i];
		if (node->total <= graph->least_total || numbers[node->func.i])
			continue;
		numbers[node->func.i] = ++count;
		const struct tk_func *func = func_of(graph, node);
		tk_string_id library = func->library.i == TK_NONE
					       ? func->file
					       : tk_library(profile, func->library)->name;
		TK_AUTO(buffer) struct tk_buffer color = {0};
		put_color(&color, graph, node);
		put_func(json, tk_string(profile, func->name), tk_string(profile, library),
			 tk_buffer_string(&color));
	}
	tk_json_end_array(json);
	return numbers;
}

static void put_node(struct tk_json *json, uint32_t func, uint32_t depth, double total, double self)
{
	tk_json_integer(json, NULL, func);
	tk_json_integer(json, NULL, depth);
	tk_json_number(json, NULL, total);
	tk_json_number(json, NULL, self);
}

static void put_data(const struct graph *graph)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	struct tk_json json = {.out = &text};
	tk_json_object(&json, NULL);
	tk_json_integer(&json, "rowHeight", ROW_HEIGHT);
	tk_json_integer(&json, "graphTop", GRAPH_TOP);
	tk_json_integer(&json, "rows", MOST_ROWS);
	tk_json_bool(&json, "whole", !graph->least_total);
	tk_json_text(&json, "unit", graph->unit);
	TK_AUTO(free) uint32_t *numbers = put_funcs(&json, graph);
	tk_json_array(&json, "nodes");
	put_node(&json, 0, 0, graph->tree.total, 0);
	for (size_t i = 0; i < graph->tree.count; i++) {
		const struct tk_call_node *node = &graph->tree.nodes[i];
		if (node->total > graph->least_total)
			put_node(&json, numbers[node->func.i], node->depth + 1, node->total,
				 node->self);
	}
	tk_json_end_array(&json);
	tk_json_end_object(&json);

	tk_buffer_text(graph->out, "<metadata id=\"data\">");
	tk_put_xml_text(graph->out, tk_buffer_string(&text));
	tk_buffer_text(graph->out, "</metadata>\n");
}

static size_t count_heavier(const struct tk_call_tree *tree, double total)
{
	size_t count = 0;
	for (size_t i = 0; i < tree->count; i++)
		count += tree->nodes[i].total > total;
	return count;
}

// Nodes wide enough to be seen without a zoom always stay.
static double choose_least_total(const struct tk_call_tree *tree)
{
	double least = 0;
	for (int halvings = 30; halvings >= 12 && count_heavier(tree, least) > MOST_NODES;
	     halvings--)
		least = ldexp(tree->total, -halvings);
	return count_heavier(tree, least) < tree->count ? least : 0;
}

static void put_heading(const struct graph *graph, const struct tk_export *job)
{
	struct tk_buffer *out = graph->out;
	const struct tk_profile *profile = graph->profile;
	tk_buffer_text(out, "<text id=\"heading\" x=\"1%\" y=\"29\">");
	tk_put_xml_text(out, job->title);
	tk_buffer_text(out, "</text>\n<text id=\"summary\" class=\"note\" x=\"1%\" y=\"50\">");
	put_amount(graph, graph->tree.total);
	if (graph->ns_per_unit && strcmp(graph->unit, "seconds") != 0)
		tk_buffer_printf(out, " · %.3f s", graph->tree.total * graph->ns_per_unit / 1e9);
	if (profile->incomplete)
		tk_buffer_text(out, " · the profile is incomplete");
	if (profile->quality.lost)
		tk_buffer_printf(out, " · %.0f samples were lost", (double)profile->quality.lost);
	if (graph->least_total)
		tk_buffer_printf(out, " · frames under %.2g%% are left out",
				 100 * graph->least_total / graph->tree.total);
	tk_buffer_text(out, *job->query ? " ·" : "");
	tk_put_xml_text(out, job->query);
	tk_buffer_text(out, "</text>\n");
}

static void put_page(const struct graph *graph, const struct tk_export *job)
{
	uint32_t rows = 1;
	for (size_t i = 0; i < graph->tree.count; i++)
		if (is_wide(graph, &graph->tree.nodes[i]))
			rows = TK_MAX(rows, graph->tree.nodes[i].depth + 2);
	uint32_t bottom = GRAPH_TOP + TK_MIN(rows, (uint32_t)MOST_ROWS) * ROW_HEIGHT;

	struct tk_buffer *out = graph->out;
	tk_buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>",
		bottom + 24);
	tk_put_xml_text(out, job->title);
	tk_buffer_printf(out, "</title>\n<style><![CDATA[\n%s]]></style>\n", style);
	put_heading(graph, job);
	put_shapes(graph);
	tk_buffer_printf(out, "<text id=\"deeper\" class=\"note\" x=\"1%%\" y=\"%u\">",
			 bottom + 16);
	if (rows > MOST_ROWS)
		tk_buffer_printf(out, "%u deeper levels", rows - MOST_ROWS);
	tk_buffer_text(out, "</text>\n");
	put_data(graph);
	tk_buffer_printf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}

// Nobody reads ten digits of nanoseconds.
static void use_readable_unit(struct graph *graph)
{
	if (strcmp(graph->unit, "nanoseconds") != 0 || graph->tree.total < NS_PER_MS)
		return;
	for (size_t i = 0; i < graph->tree.count; i++) {
		graph->tree.nodes[i].total /= NS_PER_MS;
		graph->tree.nodes[i].self /= NS_PER_MS;
	}
	graph->tree.total /= NS_PER_MS;
	graph->unit = "ms";
	graph->ns_per_unit = NS_PER_MS;
}

static struct tokay_error *write_svg(const struct tk_export *job, struct tk_buffer *out)
{
	const struct tk_profile *profile = job->profile;
	TK_TRY(tk_refuse_negative(profile, "a flame graph"));
	struct graph graph = {
		.profile = profile,
		.unit = tk_string(profile, profile->values.items[profile->default_value].unit),
		.ns_per_unit = profile->values.items[profile->default_value].ns_per_unit,
		.out = out,
	};
	TK_TRY(tk_call_tree_build(profile, TK_CALLS_BY_FUNCTION, &graph.tree));
	use_readable_unit(&graph);
	graph.least_total = choose_least_total(&graph.tree);
	put_page(&graph, job);
	tk_call_tree_release(&graph.tree);
	return NULL;
}

const struct tk_exporter tk_export_svg = {
	.name = "svg",
	.summary = "A flame graph with zoom and search",
	.suffix = ".svg",
	.write = write_svg,
};
