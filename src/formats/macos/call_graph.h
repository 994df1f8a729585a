// The indented call graph that macOS's sample and spindump print for each thread. A line's count
// includes those of the deeper lines that follow it, and the rest is its own.
#pragma once

#include "formats/importer.h"
#include "formats/input/lines.h"
#include "formats/input/slice.h"

// Some of the moments at which a report took samples, which it counts from 1.
struct tk_steps {
	uint64_t first;
	uint64_t end;
};

struct tk_call_graph_node {
	size_t column; // Of the count's first digit.
	uint64_t count;
	tk_frame_id frame; // None for a line that only describes samples of the line above.
	// Of its own samples. Blocked becomes idle in a known wait for work.
	enum tk_state state;
	struct tk_steps steps; // Empty unless the report is in order of time.
};

// Set `profile`, and zero the rest.
struct tk_call_graph {
	struct tk_profile *profile;
	uint32_t thread; // Gets the samples. Change it only after tk_call_graph_close().

	// The rest is private.
	TK_ARRAY(struct tk_open_node) path;
	TK_ARRAY(struct tk_steps) own_steps; // Of the nodes in `path`, in their order.
};

void tk_call_graph_release(struct tk_call_graph *graph);

// Takes the indentation and the count off a line, and sets `column` and `count`. False if it does
// not start with a count.
bool tk_call_graph_take_count(struct tk_slice *line, struct tk_call_graph_node *node);

TK_MUST_USE struct tokay_error *tk_call_graph_add(struct tk_call_graph *graph,
						  const struct tk_lines *lines,
						  struct tk_call_graph_node node);

// Ends a thread's graph.
void tk_call_graph_close(struct tk_call_graph *graph);

// Ends the graph of a file that is cut short, and marks the profile incomplete. The samples that
// the missing lines might have had count as lost. An error if there is no sample at all.
TK_MUST_USE struct tokay_error *tk_call_graph_cut(struct tk_call_graph *graph,
						  const struct tk_lines *lines);

// What a line says of its code. Any part may be empty.
struct tk_macos_place {
	struct tk_slice function; // "???" is no name.
	struct tk_slice library;
	struct tk_slice source; // FILE, FILE:LINE or FILE:LINE,COLUMN.
	uint64_t address;       // Names a frame that has no function.
	bool in_kernel;
};

tk_frame_id tk_macos_frame(struct tk_profile *profile, const struct tk_macos_place *place);
