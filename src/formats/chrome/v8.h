// V8's CPU profile: a tree of nodes, and samples that name them. A .cpuprofile is one of these,
// and a Chrome trace holds any number, each in parts.
#pragma once

#include "base/map.h"
#include "formats/chrome/weights.h"
#include "formats/json/tree.h"

#define TK_NS_PER_US 1e3

struct tk_v8_node {
	uint32_t id;
	tk_frame_id frame;
	double hits;
	uint32_t first_line; // Its part of `lines`.
	uint32_t line_count;
};

// From a node's "positionTicks": how many of its own samples were on one line.
struct tk_v8_line {
	uint32_t line;
	uint64_t ticks_so_far; // On this line, and the node's lines before it.
};

struct tk_v8_edge {
	uint32_t parent;
	uint32_t child;
};

// All that a file has. Zeroed, it is empty.
struct tk_v8_data {
	TK_ARRAY(struct tk_v8_node) nodes;
	TK_ARRAY(struct tk_v8_edge) edges;
	TK_ARRAY(struct tk_v8_line) lines;
	TK_ARRAY(uint32_t) samples;
	TK_ARRAY(double) deltas_us;
	double start_us; // The last that was read; the caller clears it.
	double end_us;
	bool absolute_times; // The first delta is from the clock's zero, not from `start_us`.
};

// How far each of the arrays was filled at some moment.
struct tk_v8_mark {
	size_t nodes;
	size_t edges;
	size_t samples;
	size_t deltas;
};

struct tk_v8_part {
	struct tk_v8_mark from;
	struct tk_v8_mark to;
};

void tk_v8_data_release(struct tk_v8_data *data);
#define tk_auto_v8_data tk_v8_data_release

struct tk_v8_mark tk_v8_mark(const struct tk_v8_data *data);

// Adds the categories that V8's frames have. Call it first.
void tk_v8_add_categories(struct tk_profile *profile);

// The frame of a "callFrame". `first` is the number that the file gives to a first line or column.
tk_frame_id tk_v8_frame(struct tk_profile *profile, const struct tk_json_value *call, int first);

// If the current key is one of a CPU profile's, reads its value and returns true.
bool tk_v8_read_member(struct tk_v8_data *data, struct tk_json_reader *json,
		       struct tk_profile *profile);

// The nodes of one profile. Set `profile`, and zero the rest.
struct tk_v8_tree {
	struct tk_profile *profile;
	struct tk_map frame_by_id;
	struct tk_map parent_by_id;
	struct tk_map stack_by_id;
	TK_ARRAY(uint32_t) path;
};

void tk_v8_tree_release(struct tk_v8_tree *tree);
#define tk_auto_v8_tree tk_v8_tree_release

void tk_v8_tree_add(struct tk_v8_tree *tree, const struct tk_v8_data *data, struct tk_v8_part part);
// Fails only if the node's callers form a cycle.
TK_MUST_USE struct tokay_error *tk_v8_tree_stack(struct tk_v8_tree *tree, uint32_t id,
						 tk_stack_id *out);

// Adds to `samples` those of one profile, which began at `start_us`, without their weights. If the
// profile is `timeless`, they come from the nodes' hit counts.
TK_MUST_USE struct tokay_error *tk_v8_build(const struct tk_v8_data *data,
					    const struct tk_v8_part *parts, size_t part_count,
					    double start_us, struct tk_profile *profile,
					    struct tk_samples *samples);
