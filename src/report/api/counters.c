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
	const struct tk_profile *profile = api->files[request->file].profile;
	TK_TRY(tk_request_check_indexes(&request->counters, profile->counters.count, "counter"));
	tk_json_object(json, NULL);
	tk_json_array(json, "counters");
	for (size_t i = 0; i < request->counters.count; i++) {
		TK_AUTO(free)
		double *values =
			tk_counter_columns(profile, request->counters.items[i], request->axis);
		put_counter(json, values, request->axis.width);
	}
	tk_json_end_array(json);
	tk_json_end_object(json);
	return NULL;
}
