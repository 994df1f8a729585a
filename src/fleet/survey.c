// Finds the recordings that match a filter, and what they have in common.
#include "fleet/survey.h"

#include "fleet/rows.h"

void tk_fleet_survey_release(struct tk_fleet_survey *survey)
{
	for (size_t i = 0; i < survey->kinds.count; i++)
		free(survey->kinds.items[i].values.items);
	free(survey->kinds.items);
	free(survey->pushes.items);
}

static void take_values(struct tk_cursor *row, struct tk_profile *profile, struct tk_kind *kind)
{
	for (size_t left = tk_row_take_length(row); left; left--)
		TK_PUSH(kind->values, {.name = tk_row_take_text(row, profile)});
	row->failed |= tk_row_take_length(row) != kind->values.count;
	for (size_t i = 0; i < kind->values.count; i++)
		kind->values.items[i].unit = tk_row_take_text(row, profile);
	row->failed |= tk_row_take_length(row) != kind->values.count;
	for (size_t i = 0; i < kind->values.count; i++)
		kind->values.items[i].ns_per_unit = tk_cursor_f64(row);
	kind->default_value = tk_cursor_u8(row);
	row->failed |=
		kind->default_value >= kind->values.count || kind->values.count > TK_MAX_VALUES;
}

static void take_kind(void *context, struct tk_cursor *row)
{
	struct tk_fleet_survey *survey = context;
	struct tk_kind kind = {.hash = tk_cursor_u64(row)};
	kind.recordings = tk_row_take_length(row);
	for (size_t i = 0; i < kind.recordings; i++)
		TK_PUSH(survey->pushes, tk_cursor_u64(row));
	survey->rows += tk_cursor_u64(row);
	uint32_t first_s = tk_cursor_u32(row);
	survey->first_start_s =
		survey->kinds.count ? TK_MIN(survey->first_start_s, first_s) : first_s;
	survey->last_start_s = TK_MAX(survey->last_start_s, tk_cursor_u32(row));
	survey->end_ns = TK_MAX(survey->end_ns, tk_cursor_u64(row));
	survey->step_s = TK_MAX(survey->step_s, tk_cursor_u32(row));

	take_values(row, survey->profile, &kind);
	kind.interval_ns = (int64_t)tk_cursor_u64(row);
	kind.own_categories = tk_cursor_u8(row);
	kind.lost = tk_cursor_u64(row);
	kind.incomplete = tk_cursor_u8(row);
	kind.warned = tk_cursor_u64(row);
	kind.warning = tk_row_take_text(row, survey->profile);
	kind.host = tk_row_take_text(row, survey->profile);
	kind.command = tk_row_take_text(row, survey->profile);
	TK_PUSH(survey->kinds, kind);
}

struct tokay_error *tk_fleet_survey(struct tk_fleet *fleet, const struct tk_fleet_filter *filter,
				    struct tk_fleet_survey *survey)
{
	TK_AUTO(free)
	char *rows = tk_fleet_matching(
		fleet, filter,
		"kind, push, row_count, start, duration_ns, step, "
		"value_names, value_units, value_ns, "
		"default_value, interval_ns, own_categories, lost, incomplete, warnings[1] "
		"AS warning, host, command");
	struct tk_select select = {
		.columns = "kind, groupArray(push), sum(row_count), min(start), max(start), "
			   "max(start * 1000000000 + duration_ns), max(step), any(value_names), "
			   "any(value_units), minForEach(value_ns), any(default_value), "
			   "min(interval_ns), min(own_categories), sum(lost), max(incomplete), "
			   "countIf(warning != ''), "
			   "max(warning), if(min(host) = max(host), min(host), ''), "
			   "if(min(command) = max(command), min(command), '')",
		.read = take_kind,
		.context = survey,
	};
	return tk_fleet_select(fleet, select, "FROM %s GROUP BY kind ORDER BY kind", rows);
}
