// The heat map.
#include "analysis/timeline/heat_map.h"

#include "report/api/shapes.h"

struct tokay_error *tk_api_heat_map(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	const struct tk_profile *profile = api->files[request->file].profile;
	struct tk_span span = {request->axis.start_ns, request->axis.end_ns};
	if (request->column_ns < 0 || (request->column_ns && request->column_ns < request->rows))
		return tk_error_usage("column_ms must leave a nanosecond or more for each row");
	struct tk_heat_grid grid =
		tk_heat_grid_for(span, request->column_ns, request->axis.width, request->rows);

	const struct tk_result *result;
	TK_TRY(tk_api_stack_filter(api, request, &result));
	struct tk_query query = request->query;
	query.has_range = true;
	query.start_ns = grid.start_ns;
	query.end_ns = grid.start_ns + grid.columns * grid.column_ns;
	TK_AUTO(selection) struct tk_selection *selection = NULL;
	TK_TRY(tk_selection_create(profile, &query, &selection));
	TK_AUTO(free) double *cells = tk_heat_map(selection, result, grid);

	tk_json_object(json, NULL);
	tk_api_put_unit(json, selection);
	tk_api_put_time(json, "start_ms", grid.start_ns);
	tk_api_put_time(json, "column_ms", grid.column_ns);
	tk_json_integer(json, "columns", grid.columns);
	tk_json_integer(json, "rows", grid.rows);
	double most = 0;
	tk_json_array(json, "cells");
	for (size_t i = 0; i < (size_t)grid.columns * grid.rows; i++) {
		most = fmax(most, cells[i]);
		tk_api_put_rounded(json, NULL, cells[i]);
	}
	tk_json_end_array(json);
	tk_api_put_rounded(json, "max", most);
	tk_json_end_object(json);
	return NULL;
}
