// What the endpoints share: the open profiles, and what is kept between requests.
#pragma once

#include "analysis/timeline/markers.h"
#include "analysis/timeline/paths.h"
#include "analysis/timeline/timeline.h"
#include "report/api/api.h"
#include "report/api/cache.h"
#include "report/api/heaps.h"
#include "report/api/request.h"
#include "report/json.h"

struct tk_api_file {
	const char *name;
	const struct tk_profile *profile;
	struct tk_analysis *analysis;
	struct tk_timeline *timeline;
	struct tk_marker_index *markers;
	struct tk_source_provider *provider;
	uint8_t *inlining; // From tk_find_inlining().
	tk_heap_tracks heaps;
};

// The caches serve both files, so each key includes the file's index.
struct tk_api {
	struct tk_api_file files[TK_API_MOST_FILES];
	uint32_t file_count;
	const char *version;
	struct tk_query first_query;
	tk_api_refresher *refresh;
	void *refresh_context;
	bool live;
	uint32_t generation;   // How often a profile has been replaced.
	struct tk_paths paths; // A NodeId is one of these.

	struct tk_cache runs;       // Results, butterflies and differences, for view.c.
	struct tk_cache wholes;     // Results of whole profiles, for node.c.
	struct tk_cache strips;     // Parts of the answers of tracks.c.
	struct tk_cache highlights; // For highlights.c.
	// For markers.c.
	struct tk_cache marker_lists;
	struct tk_cache marker_charts;
	struct tk_cache marker_stats;
};

// An endpoint's needed fields are there, and `request->file` exists.
typedef struct tokay_error *tk_endpoint(struct tk_api *api, const struct tk_request *request,
					struct tk_json *json);

tk_endpoint tk_api_describe;
tk_endpoint tk_api_poll;
tk_endpoint tk_api_tracks;
tk_endpoint tk_api_track_totals;
tk_endpoint tk_api_match_threads;
tk_endpoint tk_api_heat_map;
tk_endpoint tk_api_counters;
tk_endpoint tk_api_moment;
tk_endpoint tk_api_tree;
tk_endpoint tk_api_heaviest;
tk_endpoint tk_api_flame;
tk_endpoint tk_api_functions;
tk_endpoint tk_api_node;
tk_endpoint tk_api_overview;
tk_endpoint tk_api_locate;
tk_endpoint tk_api_function;
tk_endpoint tk_api_command;
tk_endpoint tk_api_explain;
tk_endpoint tk_api_stack_chart;
tk_endpoint tk_api_marker_chart;
tk_endpoint tk_api_marker_table;
tk_endpoint tk_api_marker_stats;
tk_endpoint tk_api_marker;
tk_endpoint tk_api_waits;
tk_endpoint tk_api_wait;
tk_endpoint tk_api_critical_path;
tk_endpoint tk_api_source;
tk_endpoint tk_api_assembly;
