// The timeline's counter tracks.
#include "analysis/timeline/counters.h"

#include "report/api/api_internal.h"

static void put_counter(struct tk_json *json, const double *values, uint32_t width)
{
	double least = NAN, most = NAN;
	tk_json_object(json, NULL);
	tk_json_array(json, "values");
	for (uint32_t column = 0; column < width; column++) {
		least = fmin(least, values[column]);
		most = fmax(most, values[column]);
		if (isnan(values[column]))
			tk_json_text(json, NULL, NULL);
		else
			tk_json_number(json, NULL, values[column]);
	}
	tk_json_end_array(json);
	tk_json_number(json, "min", least);
	tk_json_number(json, "max", most);
	tk_json_end_object(json);
}

struct tokay_error *tk_api_counters(struct tk_api *api, const struct tk_request *request,
				    struct tk_json *json)
{
	const struct tk_api_file *file = &api->files[request->file];
	const struct tk_profile *profile = file->profile;
	size_t own = profile->counters.count;
	TK_TRY(tk_request_check_indexes(&request->counters, own + file->heaps.count, "counter"));
	tk_json_object(json, NULL);
	tk_json_array(json, "counters");
	for (size_t i = 0; i < request->counters.count; i++) {
		uint32_t index = request->counters.items[i];
		const struct tk_counter *counter = index < own ? &profile->counters.items[index]
							       : &file->heaps.items[index - own];
		TK_AUTO(free) double *values = tk_counter_columns(profile, counter, request->axis);
		put_counter(json, values, request->axis.width);
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
