// Turns a profile's values into pprof's sample types, which hold only whole numbers.
#include "formats/pprof/columns.h"

#include <math.h>

#include "analysis/memory/values.h"
#include "base/log.h"
#include "formats/time_units.h"

#define LARGEST_TOTAL 0x1p62
#define MICROS 1e6

struct survey {
	bool fractional;
	double magnitude;
};

static struct survey survey_value(const struct tk_profile *profile, uint32_t value)
{
	struct survey survey = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			double amount = tk_sample_value(samples, row, value);
			survey.fractional |= amount != rint(amount);
			survey.magnitude += fabs(amount);
		}
	}
	return survey;
}

static bool has_waits(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; samples->state && row < samples->count; row++)
			if (samples->state[row] != TK_RUNNING)
				return true;
	}
	return false;
}

// Go's name for a heap value such as "live" or "live:Java", or NULL.
static const char *go_name_of(const char *name)
{
	for (int measure = 0; tk_measure_go_name(measure); measure++)
		if (strcspn(name, ":") == strlen(tk_measure_name(measure)) &&
		    !strncmp(name, tk_measure_name(measure), strcspn(name, ":")))
			return tk_measure_go_name(measure);
	return NULL;
}

// Another tool's profile that has only some of Go's four values keeps its own names.
static bool has_all_go_values(const struct tk_profile *profile)
{
	size_t count = 0;
	for (size_t i = 0; i < profile->values.count; i++)
		count += go_name_of(tk_string(profile, profile->values.items[i].name)) != NULL;
	return count == 4;
}

static struct tk_pprof_column column_for(const struct tk_profile *profile, uint32_t index,
					 bool fractional, struct tk_arena *texts)
{
	const struct tk_value *value = &profile->values.items[index];
	struct tk_pprof_column column = {tk_string(profile, value->name),
					 tk_string(profile, value->unit), index, 1};
	// Estimates of bytes and blocks are rounded.
	bool is_rounded = !strcmp(column.unit, "bytes") || go_name_of(column.name);
	if (go_name_of(column.name) && has_all_go_values(profile))
		column.name = go_name_of(column.name);
	if (tk_ns_per_time_unit(column.unit)) {
		column.scale = tk_ns_per_time_unit(column.unit);
		column.unit = "nanoseconds";
	} else if (fractional && !value->ns_per_unit && !is_rounded) {
		tk_log(TK_LOG_WARNING, "pprof has no fractions, so %s are written in millionths",
		       column.name);
		TK_AUTO(free) char *unit = tk_format("micro%s", column.unit);
		column.unit = tk_arena_strndup(texts, unit, strlen(unit));
		column.scale = MICROS;
	} else if (!strcmp(column.unit, "samples")) {
		column.unit = "count";
	}
	return column;
}

// Samples that stand for a time get a column of that time too, in which rounding does not matter.
static void add_time_column(const struct tk_profile *profile, bool fractional,
			    struct tk_pprof_columns *columns)
{
	const struct tk_pprof_column *counted = &columns->items[columns->shown];
	double ns_per_unit = profile->values.items[counted->value].ns_per_unit;
	if (!ns_per_unit || !strcmp(counted->unit, "nanoseconds"))
		return;
	const char *name = columns->time_name;
	for (size_t i = 0; i < columns->count; i++) {
		if (strcmp(columns->items[i].name, name) != 0)
			continue;
		if (!fractional)
			return;
		name = "sampled_time";
	}
	columns->items[columns->count] =
		(struct tk_pprof_column){name, "nanoseconds", counted->value, ns_per_unit};
	columns->shown = fractional ? columns->count : columns->shown;
	columns->count++;
}

struct tokay_error *tk_pprof_choose_columns(const struct tk_profile *profile,
					    struct tk_pprof_columns *out)
{
	out->time_name = has_waits(profile) ? "wall" : "cpu";
	out->shown = profile->default_value;
	struct survey surveys[TK_MAX_VALUES] = {0};
	for (uint32_t value = 0; value < profile->values.count; value++) {
		surveys[value] = survey_value(profile, value);
		out->items[out->count++] =
			column_for(profile, value, surveys[value].fractional, &out->texts);
	}
	add_time_column(profile, surveys[out->shown].fractional, out);
	for (const struct tk_pprof_column *column = out->items; column < out->items + out->count;
	     column++)
		if (surveys[column->value].magnitude * column->scale > LARGEST_TOTAL)
			return tk_error("the total of %s is too large for pprof's 64 bits",
					column->name);
	return NULL;
}

int64_t tk_pprof_round(struct tk_pprof_column *column, double amount)
{
	double exact = amount * column->scale + column->remainder;
	double whole = amount ? rint(exact) : 0;
	column->remainder = exact - whole;
	return (int64_t)whole;
}
