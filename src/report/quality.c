// Sentences about how well a profile was sampled and named.
#include "report/quality.h"

#include <math.h>

#include "analysis/unnamed.h"
#include "base/text.h"
#include "report/figures.h"

enum {
	MOST_LIBRARIES = 4,
};

static bool uses_sampler(const struct tk_profile *profile, const char *sampler)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if (!strcmp(tk_string(profile, profile->processes.items[i].sampler), sampler))
			return true;
	return false;
}

static void put_causes(struct tk_buffer *out, const struct tk_profile *profile,
		       const struct tk_sampling *sampling, double asked_hz)
{
	const char *separator = ": ";
	if (sampling->unsampled_ns >= sampling->running_ns / 20) {
		tk_buffer_printf(
			out, ": no sample caught %s of the time",
			tk_percent_figure(sampling->unsampled_ns, sampling->running_ns).text);
		separator = ", and ";
	}
	double sampled_s = (sampling->running_ns - sampling->unsampled_ns) / 1e9;
	if (*separator == ',' && (double)sampling->samples >= 0.9 * asked_hz * sampled_s)
		return;
	if (profile->quality.lost >= sampling->samples / 20 + 1)
		tk_buffer_printf(out, "%ssamples were lost", separator);
	else if (uses_sampler(profile, "tick"))
		tk_buffer_printf(out, "%sthe tick sampler fires only on the kernel's timer tick",
				 separator);
	else if (uses_sampler(profile, "inside"))
		tk_buffer_printf(out, "%stime in the kernel is sampled only on its timer tick",
				 separator);
}

char *tk_explain_rate(const struct tk_profile *profile, const struct tk_sampling *sampling)
{
	double asked_hz = profile->interval_ns ? 1e9 / (double)profile->interval_ns : 0;
	if (!sampling->rate_hz || sampling->rate_hz >= 0.9 * asked_hz)
		return NULL;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_printf(&text, "The rate is below the %s Hz asked for",
			 tk_count_figure(round(asked_hz)).text);
	put_causes(&text, profile, sampling, asked_hz);
	tk_buffer_text(&text, ". Each sample is weighed by the time that it stands for.");
	return tk_strdup(tk_buffer_string(&text));
}

static const char *place_name(const struct tk_profile *profile, tk_library_id library)
{
	return library.i == TK_NONE
		       ? "code outside any library"
		       : tk_base_name(tk_string(profile, tk_library(profile, library)->name));
}

// Names are found again by build id. What has none can be named only while it is recorded.
static void put_remedies(struct tk_buffer *out, const struct tk_profile *profile,
			 const tk_unnamed_list *list)
{
	bool with_id = false, without_id = false, generated = false;
	for (size_t i = 0; i < list->count; i++) {
		tk_library_id id = list->items[i].library;
		const struct tk_library *library = id.i == TK_NONE ? NULL : tk_library(profile, id);
		// The kernel, the vDSO and the JVM's stubs are in brackets.
		bool is_file = library && *tk_string(profile, library->name) != '[';
		with_id |= library && library->build_id.i;
		without_id |= is_file && !library->build_id.i;
		generated |= !library;
	}
	if (with_id)
		tk_buffer_text(
			out,
			" To name them, install their debug symbols or set DEBUGINFOD_URLS, and "
			"run 'tokay symbolicate FILE'. Its --symbols option takes a build folder.");
	if (without_id)
		tk_buffer_text(out,
			       " A library with no build id cannot be named afterwards: profile a "
			       "build that is not stripped.");
	if (generated)
		tk_buffer_text(out, " Code that a JIT compiler made is named only if its runtime "
				    "writes a perf map.");
}

// `text` has the first libraries of the list.
static char *end_with_remedies(struct tk_buffer *text, const struct tk_profile *profile,
			       const tk_unnamed_list *list)
{
	if (list->count > MOST_LIBRARIES)
		tk_buffer_printf(text, " and %zu more", list->count - MOST_LIBRARIES);
	tk_buffer_byte(text, '.');
	put_remedies(text, profile, list);
	return tk_strdup(tk_buffer_string(text));
}

char *tk_explain_unnamed(const struct tk_profile *profile)
{
	tk_unnamed_list list = tk_find_unnamed(profile);
	TK_AUTO(free) struct tk_unnamed_code *items = list.items;
	if (!list.count)
		return NULL;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_text(&text, "Symbols are missing for ");
	for (size_t i = 0; i < list.count && i < MOST_LIBRARIES; i++)
		tk_buffer_printf(&text, "%s%s (%s address%s)", i ? ", " : "",
				 place_name(profile, items[i].library),
				 tk_count_figure(items[i].addresses).text,
				 items[i].addresses == 1 ? "" : "es");
	return end_with_remedies(&text, profile, &list);
}

char *tk_warn_of_unnamed(const struct tk_result *result)
{
	tk_unnamed_list list = tk_find_unnamed_costs(result);
	TK_AUTO(free) struct tk_unnamed_code *items = list.items;
	double unnamed = 0;
	for (size_t i = 0; i < list.count; i++)
		unnamed += items[i].self;
	if (!unnamed || unnamed < result->total / 20)
		return NULL;
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_printf(&text, "%s of the total is in functions that have no symbol, in ",
			 tk_percent_figure(unnamed, result->total).text);
	for (size_t i = 0; i < list.count && i < MOST_LIBRARIES; i++) {
		tk_buffer_printf(&text, "%s%s", i ? ", " : "",
				 place_name(result->profile, items[i].library));
		if (list.count > 1)
			tk_buffer_printf(&text, " (%s)",
					 tk_percent_figure(items[i].self, result->total).text);
	}
	return end_with_remedies(&text, result->profile, &list);
}
