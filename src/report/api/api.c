// Opens a session, and hands each request to its endpoint.
#include "analysis/first_query.h"
#include "analysis/inlining.h"
#include "report/api/api_internal.h"

struct endpoint {
	const char *name;
	tk_endpoint *answer;
	const char *needed;
	bool compares; // It takes `before`.
};

static const struct endpoint endpoints[] = {
	{"assembly", tk_api_assembly, "func first count"},
	{"command", tk_api_command, "", true},
	{"counters", tk_api_counters, "counters start_ms end_ms width"},
	{"critical_path", tk_api_critical_path, "start_ms end_ms width"},
	{"describe", tk_api_describe, ""},
	{"explain", tk_api_explain, ""},
	{"flame", tk_api_flame, "width first count", true},
	{"function", tk_api_function, "func", true},
	{"functions", tk_api_functions, "sort first count", true},
	{"heat_map", tk_api_heat_map, "start_ms end_ms width rows"},
	{"heaviest", tk_api_heaviest, "node", true},
	{"locate", tk_api_locate, "", true},
	{"marker", tk_api_marker, "marker"},
	{"marker_chart", tk_api_marker_chart, "start_ms end_ms width first count"},
	{"marker_stats", tk_api_marker_stats, "first count"},
	{"marker_table", tk_api_marker_table, "sort first count"},
	{"match_threads", tk_api_match_threads, "filter"},
	{"moment", tk_api_moment, "threads time_ms within_ms"},
	{"node", tk_api_node, "node", true},
	{"overview", tk_api_overview, "count"},
	{"poll", tk_api_poll, ""},
	{"source", tk_api_source, "func first count"},
	{"stack_chart", tk_api_stack_chart, "start_ms end_ms width first count"},
	{"track_totals", tk_api_track_totals, "tracks"},
	{"tracks", tk_api_tracks, "tracks start_ms end_ms width"},
	{"tree", tk_api_tree, "first count", true},
	{"wait", tk_api_wait, "threads time_ms"},
	{"waits", tk_api_waits, "first count"},
};

static struct tk_api_file open_file(const char *name, const struct tk_profile *profile,
				    struct tk_source_provider *provider)
{
	return (struct tk_api_file){
		.name = name,
		.profile = profile,
		.analysis = tk_analysis_create(profile),
		.timeline = tk_timeline_create(profile),
		.markers = tk_marker_index_create(profile),
		.provider = provider,
		.inlining = tk_find_inlining(profile),
		.heaps = tk_find_heap_tracks(profile),
	};
}

static void close_file(struct tk_api_file *file)
{
	free(file->inlining);
	tk_heap_tracks_release(&file->heaps);
	tk_marker_index_destroy(file->markers);
	tk_timeline_destroy(file->timeline);
	tk_analysis_destroy(file->analysis);
}

static void empty_caches(struct tk_api *api)
{
	tk_cache_release(&api->runs);
	tk_cache_release(&api->wholes);
	tk_cache_release(&api->strips);
	tk_cache_release(&api->highlights);
	tk_cache_release(&api->marker_lists);
	tk_cache_release(&api->marker_charts);
	tk_cache_release(&api->marker_stats);
}

struct tk_api *tk_api_create(const struct tk_api_options *options)
{
	struct tk_api *api = TK_NEW(struct tk_api, 1);
	for (size_t i = 0; i < TK_API_MOST_FILES && options->profiles[i]; i++)
		api->files[api->file_count++] =
			open_file(options->names[i], options->profiles[i], options->providers[i]);
	if (options->first_query)
		api->first_query = tk_query_copy(options->first_query);
	if (options->first_query && options->profiles[0])
		tk_complete_first_query(options->profiles[0], &api->first_query);
	api->version = options->version;
	api->refresh = options->refresh;
	api->refresh_context = options->refresh_context;
	api->live = options->refresh != NULL;
	return api;
}

void tk_api_destroy(struct tk_api *api)
{
	if (!api)
		return;
	empty_caches(api);
	for (uint32_t i = 0; i < api->file_count; i++)
		close_file(&api->files[i]);
	tk_paths_release(&api->paths);
	tk_query_release(&api->first_query);
	free(api);
}

void tk_api_replace(struct tk_api *api, uint32_t file, const struct tk_profile *profile,
		    struct tk_source_provider *provider)
{
	empty_caches(api);
	// With two files, a path does not record which file's functions it has, so it is left as it
	// is.
	if (api->file_count == 1)
		tk_paths_remap(&api->paths, api->files[file].profile, profile);
	close_file(&api->files[file]);
	api->files[file] = open_file(api->files[file].name, profile, provider);
	api->generation++;
}

const struct tk_profile *tk_api_profile(const struct tk_api *api, uint32_t file, const char **name)
{
	if (file >= api->file_count)
		return NULL;
	*name = api->files[file].name;
	return api->files[file].profile;
}

static struct tokay_error *answer(struct tk_api *api, const struct endpoint *endpoint,
				  const char *form, struct tk_buffer *out)
{
	TK_AUTO(request) struct tk_request request;
	TK_TRY(tk_request_read(form, endpoint->needed, &request));
	if (request.compares && !endpoint->compares)
		return tk_error_usage("'%s' does not take 'before'", endpoint->name);
	if (request.file == TK_NONE)
		request.file = request.compares ? api->file_count - 1 : 0;
	uint32_t last_file = TK_MAX(request.file, request.before_file);
	if (last_file >= api->file_count)
		return tk_error_usage("there is no file %u", last_file);
	return endpoint->answer(api, &request, &(struct tk_json){.out = out});
}

enum tk_api_status tk_api_ask(struct tk_api *api, const char *endpoint, const char *form,
			      struct tk_buffer *out)
{
	for (size_t i = 0; i < TK_COUNT(endpoints); i++) {
		if (strcmp(endpoint, endpoints[i].name) != 0)
			continue;
		size_t start = out->size;
		TK_AUTO(error) struct tokay_error *error = answer(api, &endpoints[i], form, out);
		if (!error)
			return TK_API_OK;
		out->size = start;
		tk_api_put_refusal(out, error->message);
		return error->usage ? TK_API_BAD_REQUEST : TK_API_FAILED;
	}
	TK_AUTO(free) char *message = tk_format("there is no endpoint '%s'", endpoint);
	tk_api_put_refusal(out, message);
	return TK_API_NOT_FOUND;
}

void tk_api_put_refusal(struct tk_buffer *out, const char *message)
{
	struct tk_json json = {.out = out};
	tk_json_object(&json, NULL);
	tk_json_text(&json, "error", message);
	tk_json_end_object(&json);
}
