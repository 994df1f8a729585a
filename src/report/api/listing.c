// A page of a function's source lines or instructions, with their costs.
#include "report/listing.h"

#include "report/api/shapes.h"

enum {
	KEPT_LISTINGS = 2,
};

static void destroy_listing(void *listing)
{
	tk_listing_destroy(listing);
}

static const struct tk_listing *listing_of(struct tk_view *view, uint32_t function, bool assembly)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_buffer_printf(&key, "%u %d", function, assembly);
	struct tk_listing *listing = tk_cache_get(&view->listings, &key);
	if (listing)
		return listing;
	TK_AUTO(free) bool *flags = TK_NEW(bool, tk_function_count(view->file->profile));
	flags[function] = true;
	struct tk_listing_options options = {assembly, TK_WHOLE_CONTEXT, view->file->provider};
	listing = tk_listing_create(view->result, flags, &options);
	tk_cache_put(&view->listings, &key, listing, destroy_listing, KEPT_LISTINGS);
	return listing;
}

static bool has_lines(const struct tk_listing_section *section)
{
	for (size_t i = 0; i < section->rows.count; i++)
		if (section->rows.items[i].line)
			return true;
	return false;
}

static void put_problem(struct tk_json *json, const struct tk_view *view,
			const struct tk_listing *listing, bool assembly)
{
	TK_AUTO(buffer) struct tk_buffer text = {0};
	if (!listing->sections.count)
		tk_buffer_text(&text, "this function has no samples in the selection");
	else if (!view->file->provider)
		tk_buffer_text(
			&text,
			"an exported page holds no source or machine code; to see them, open "
			"the recording with `tokay view`");
	for (size_t i = 0; view->file->provider && i < listing->warnings.count; i++)
		tk_buffer_printf(&text, "%s%s", text.size ? "\n" : "", listing->warnings.items[i]);
	if (!text.size && !assembly && !has_lines(&listing->sections.items[0]))
		tk_buffer_text(&text,
			       tk_listing_is_managed(listing, &listing->sections.items[0])
				       ? "this function has no line numbers: its runtime gave none"
				       : "this function has no line numbers: build it with -g, or "
					 "install its debug symbols, and record again");
	tk_json_text(json, "problem", text.size ? tk_buffer_string(&text) : NULL);
}

static size_t hottest_row(const struct tk_listing_section *section)
{
	size_t hottest = 0;
	for (size_t i = 1; i < section->rows.count; i++)
		if (section->rows.items[i].cost.total > section->rows.items[hottest].cost.total)
			hottest = i;
	return hottest;
}

static void put_row(struct tk_json *json, const struct tk_listing_row *row, bool assembly,
		    const char *path)
{
	tk_json_object(json, NULL);
	tk_json_number(json, "total", row->cost.total);
	tk_json_number(json, "self", row->cost.self);
	tk_json_integer(json, "line", row->line);
	tk_json_text(json, "text", row->text ? row->text : "");
	if (assembly) {
		TK_AUTO(free) char *address = tk_format("0x%llx", (unsigned long long)row->address);
		tk_json_text(json, "address", row->address == TK_NO_ADDRESS ? "" : address);
	} else {
		tk_json_text(json, "file",
			     row->file && strcmp(row->file, path) != 0 ? row->file : "");
	}
	tk_json_end_object(json);
}

static struct tokay_error *put_listing(struct tk_api *api, const struct tk_request *request,
				       bool assembly, struct tk_json *json)
{
	TK_TRY(tk_api_check_function(api, request));
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, request, &view));
	const struct tk_listing *listing = listing_of(view, request->func, assembly);
	struct tk_listing_section section = listing->sections.count
						    ? listing->sections.items[0]
						    : (struct tk_listing_section){0};
	struct tk_function function = tk_view_function(view, request->func);
	const char *path = assembly ? function.library_name : function.file;
	if (!assembly && !*path && section.rows.count && section.rows.items[0].file)
		path = section.rows.items[0].file;

	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_json_text(json, "path", path);
	put_problem(json, view, listing, assembly);
	tk_json_integer(json, "row_count", (int64_t)section.rows.count);
	tk_json_integer(json, "hottest", (int64_t)hottest_row(&section));
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, section.rows.count); i++)
		put_row(json, &section.rows.items[i], assembly, path);
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}

struct tokay_error *tk_api_source(struct tk_api *api, const struct tk_request *request,
				  struct tk_json *json)
{
	return put_listing(api, request, false, json);
}

struct tokay_error *tk_api_assembly(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	return put_listing(api, request, true, json);
}
