// Which samples light up in the tracks: those that the query keeps, and the selected node's.
#pragma once

#include "analysis/timeline/members.h"
#include "report/api/view.h"

enum tk_light {
	TK_DARK,
	TK_MATCHED,
	TK_SELECTED, // And matched.
	TK_LIGHTS,
};

// What a request wants lit. Apart from `view`, it is the same for any threads and range.
struct tk_lighting {
	const struct tk_request *request;
	struct tk_view *view; // NULL if nothing lights up.
	bool matches;
	bool selects;
	bool by_markers; // The query takes a stack only at some times.
	struct tk_buffer key;
};

// Start from a zeroed one.
TK_MUST_USE struct tokay_error *
tk_lighting_plan(struct tk_api *api, const struct tk_request *request, struct tk_lighting *out);
void tk_lighting_release(struct tk_lighting *lighting);
#define tk_auto_lighting tk_lighting_release

struct tk_lights {
	// Its light times `categories`, plus its category. Later categories count as the first.
	uint8_t *class_of_stack;
	uint32_t categories;
	uint32_t group;                 // Of the selected samples; see struct tk_members.
	struct tk_selection *selection; // Of all threads at all times.
};

// They last until the next call.
TK_MUST_USE struct tokay_error *tk_lights_find(struct tk_lighting *lighting,
					       const struct tk_lights **out);
