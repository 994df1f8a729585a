// Works out which threads, times and value a query takes.
#include "analysis/selection.h"

#include "analysis/candidates.h"
#include "analysis/marker_spans.h"
#include "analysis/memory/view.h"
#include "analysis/recording.h"
#include "analysis/waits/critical_path.h"
#include "analysis/waits/wait_pieces.h"
#include "profile/thread_filter.h"

static struct tokay_error *refuse_value(const struct tk_profile *profile, const char *name)
{
	TK_AUTO(candidates) struct tk_candidates known = {0};
	for (size_t i = 0; i < profile->values.count; i++)
		tk_candidates_add(&known, tk_string(profile, profile->values.items[i].name));
	tk_stream_values values = tk_list_stream_values(profile, strchr(name, ':'));
	TK_AUTO(free) char **names = TK_NEW(char *, values.count);
	for (size_t i = 0; i < values.count; i++)
		tk_candidates_add(&known,
				  names[i] = tk_stream_value_name(profile, values.items[i]));
	bool needs_memory = tk_is_recording(profile) && !tk_profile_has_allocations(profile) &&
			    tk_is_memory_value_name(name);
	struct tokay_error *error = tk_error_usage(
		"--value: the profile has no value '%s'; it has %s%s", name,
		tk_candidates_list(&known), needs_memory ? "; record with --memory to get it" : "");
	for (size_t i = 0; i < values.count; i++)
		free(names[i]);
	free(values.items);
	return error;
}

// A value of a stream replaces the selection's profile with a view. The threads come first.
static struct tokay_error *choose_value(struct tk_selection *selection, const char *name)
{
	const struct tk_profile *profile = selection->profile;
	struct tk_stream_value value;
	if (tk_find_stream_value(profile, name, &value)) {
		selection->profile =
			tk_stream_view_create(profile, value, selection->range.start_ns,
					      selection->range.end_ns, selection->threads);
		return NULL;
	}
	selection->value = name ? tk_find_column(profile, name) : profile->default_value;
	return name && selection->value == TK_NONE ? refuse_value(profile, name) : NULL;
}

// Running, with two exceptions that take every state in which the value has any weight: a value
// that measures only waits, as time spent on locks does; and a Firefox profile's "cpu", which is
// the CPU time since the sample before, and so lies on waiting samples too.
static uint32_t default_states(const struct tk_profile *profile, uint32_t value)
{
	uint32_t states = 0;
	const char *name = tk_string(profile, profile->values.items[value].name);
	bool is_cpu_delta = !strcmp(name, "cpu") && value != profile->default_value;
	if (!strcmp(name, "samples"))
		return 1U << TK_RUNNING;
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct tk_samples *samples = &profile->threads.items[i].samples;
		for (size_t row = 0; row < samples->count; row++) {
			if (!tk_sample_value(samples, row, value))
				continue;
			if (tk_sample_state(samples, row) == TK_RUNNING && !is_cpu_delta)
				return 1U << TK_RUNNING;
			states |= 1U << tk_sample_state(samples, row);
		}
	}
	return states ? states : 1U << TK_RUNNING;
}

static uint32_t choose_states(const struct tk_selection *selection, const struct tk_query *query)
{
	if (query->states)
		return query->states;
	if (query->critical_path)
		return TK_ALL_STATES;
	return query->by == TK_BY_WAIT ? TK_ASLEEP_STATES
				       : default_states(selection->profile, selection->value);
}

static bool has_during(const struct tk_query *query)
{
	for (size_t i = 0; i < query->transforms.count; i++)
		if (query->transforms.items[i].kind == TK_DURING)
			return true;
	return false;
}

static struct tokay_error *choose_threads(struct tk_selection *selection,
					  const struct tk_query *query)
{
	const char *text = query->threads;
	const struct tk_profile *profile = selection->profile;
	TK_AUTO(thread_filter) struct tk_thread_filter *filter = NULL;
	if (text)
		TK_TRY(tk_error_within(tk_thread_filter_create(text, &filter), "--threads"));

	tk_thread_filter_select(filter, profile, selection->threads);
	// Every thread is on its own critical path, so that of all threads would say nothing.
	if (query->critical_path && !text && !has_during(query))
		tk_choose_first_threads(profile, selection->threads);
	TK_AUTO(candidates) struct tk_candidates known = {0};
	bool any = false;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		tk_candidates_add(&known, tk_string(profile, profile->threads.items[i].name));
		if (!selection->threads[i])
			continue;
		any = true;
		if (selection->range.start_ns < selection->range.end_ns)
			TK_PUSH(selection->spans[i], selection->range);
	}
	if (text && !any)
		TK_PUSH(selection->warnings, tk_format("no thread matches '%s'; the profile has %s",
						       text, tk_candidates_list(&known)));
	return NULL;
}

static struct tokay_error *follow_waits(struct tk_selection *selection)
{
	const struct tk_profile *profile = selection->profile;
	if (!tk_selection_ns_per_unit(selection))
		return tk_error_usage(
			"--critical-path needs a value that is a time, and '%s' is not",
			tk_string(profile, profile->values.items[selection->value].name));
	if (!profile->wait_objects.count)
		TK_PUSH(selection->warnings,
			tk_strdup("the profile does not say who ended any wait, so "
				  "--critical-path replaces none"));
	tk_selection_follow_waits(selection);
	return NULL;
}

struct tokay_error *tk_selection_create(const struct tk_profile *profile,
					const struct tk_query *query, struct tk_selection **out)
{
	profile = tk_source_profile(profile);
	TK_AUTO(selection) struct tk_selection *selection = TK_NEW(struct tk_selection, 1);
	*selection = (struct tk_selection){
		.profile = profile,
		.range = {-TK_MAX_TIME_NS, TK_MAX_TIME_NS + 1},
		.threads = TK_NEW(bool, profile->threads.count),
		.spans = TK_NEW(tk_spans, profile->threads.count),
	};
	if (query->has_range)
		selection->range = (struct tk_span){query->start_ns, query->end_ns};
	if (query->has_range && profile->timeless)
		TK_PUSH(selection->warnings,
			tk_strdup("the profile has no times: for --range, every sample is at 0"));
	else if (query->has_range && query->start_ns > profile->duration_ns)
		TK_PUSH(selection->warnings,
			tk_format("the range starts after the profile's end, at %.0f ms",
				  (double)profile->duration_ns / 1e6));
	TK_TRY(choose_threads(selection, query));
	TK_TRY(choose_value(selection, query->value));
	selection->states = choose_states(selection, query);
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *transform = &query->transforms.items[i];
		if (transform->kind == TK_DURING || transform->kind == TK_OUTSIDE)
			TK_TRY(tk_selection_narrow(selection, transform));
	}
	if (query->critical_path)
		TK_TRY(follow_waits(selection));
	*out = TK_TAKE(selection);
	return NULL;
}

void tk_selection_destroy(struct tk_selection *selection)
{
	if (!selection)
		return;
	for (size_t i = 0; i < selection->profile->threads.count; i++)
		free(selection->spans[i].items);
	for (size_t i = 0; i < selection->warnings.count; i++)
		free(selection->warnings.items[i]);
	for (size_t i = 0; selection->factors && i < selection->profile->threads.count; i++)
		free(selection->factors[i]);
	free(selection->factors);
	free(selection->path_starts);
	free(selection->warnings.items);
	free(selection->spans);
	free(selection->threads);
	tk_stream_view_destroy(selection->profile);
	free(selection);
}
