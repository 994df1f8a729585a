// --during and --outside: narrows each thread's times by its own markers.
#include "analysis/marker_spans.h"

#include <ctype.h>

#include "analysis/candidates.h"
#include "base/trim.h"
#include "base/units.h"

struct marker_test {
	tk_string_id name; // TK_NONE if no marker has it.
	int64_t longer_than_ns;
};

static bool find_name(const struct tk_profile *profile, const char *name, tk_string_id *out)
{
	bool is_string = tk_strings_find(&profile->strings, name, out);
	for (size_t t = 0; is_string && t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t i = 0; i < thread->markers.count; i++)
			if (thread->markers.items[i].name.i == out->i)
				return true;
	}
	out->i = TK_NONE;
	return false;
}

// Not an error: a run without jank is a fair answer to --during Jank.
static void warn_of_unknown(struct tk_selection *selection, const char *name)
{
	const struct tk_profile *profile = selection->profile;
	TK_AUTO(candidates) struct tk_candidates known = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t i = 0; i < thread->markers.count; i++)
			tk_candidates_add(&known,
					  tk_string(profile, thread->markers.items[i].name));
	}
	TK_PUSH(selection->warnings, tk_format("the profile has no marker named '%s'; %s", name,
					       tk_candidates_near(&known, name)));
}

struct tokay_error *tk_parse_marker_test(const char *text, char **name, int64_t *longer_than_ns)
{
	*longer_than_ns = 0;
	TK_AUTO(free) char *copy = tk_strdup(text);
	char *sign = strrchr(copy, '>');
	if (sign) {
		const char *time = sign + 1 + strspn(sign + 1, " ");
		if (isdigit((uint8_t)*time) || *time == '.') {
			TK_TRY(tk_parse_time(time, longer_than_ns));
			*sign = '\0';
		}
	}
	*name = tk_strdup(tk_trim(copy));
	return NULL;
}

static struct tokay_error *read_test(struct tk_selection *selection, const char *text,
				     struct marker_test *out)
{
	*out = (struct marker_test){0};
	if (find_name(selection->profile, text, &out->name))
		return NULL;
	TK_AUTO(free) char *name = NULL;
	TK_TRY(tk_parse_marker_test(text, &name, &out->longer_than_ns));
	if (!find_name(selection->profile, name, &out->name))
		warn_of_unknown(selection, name);
	return NULL;
}

static tk_spans spans_inside(const struct tk_thread *thread, struct marker_test test)
{
	tk_spans spans = {0};
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		if (marker->name.i != test.name.i || marker->end_ns == TK_NO_TIME ||
		    marker->end_ns - marker->start_ns <= test.longer_than_ns)
			continue;
		struct tk_span *last = spans.count ? &spans.items[spans.count - 1] : NULL;
		if (last && marker->start_ns <= last->end_ns)
			last->end_ns = TK_MAX(last->end_ns, marker->end_ns);
		else
			TK_PUSH(spans, {marker->start_ns, marker->end_ns});
	}
	return spans;
}

static void complement(tk_spans *spans)
{
	int64_t from_ns = INT64_MIN;
	for (size_t i = 0; i < spans->count; i++) {
		struct tk_span span = spans->items[i];
		spans->items[i] = (struct tk_span){from_ns, span.start_ns};
		from_ns = span.end_ns;
	}
	TK_PUSH(*spans, {from_ns, INT64_MAX});
}

static tk_spans intersect(const tk_spans *a, const tk_spans *b)
{
	tk_spans both = {0};
	for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
		struct tk_span x = a->items[i], y = b->items[k];
		struct tk_span common = {TK_MAX(x.start_ns, y.start_ns),
					 TK_MIN(x.end_ns, y.end_ns)};
		if (common.start_ns < common.end_ns)
			TK_PUSH(both, common);
		if (x.end_ns < y.end_ns)
			i++;
		else
			k++;
	}
	return both;
}

struct tokay_error *tk_selection_narrow(struct tk_selection *selection,
					const struct tk_transform *transform)
{
	struct marker_test test;
	TK_TRY(tk_error_within(read_test(selection, transform->argument, &test), "--%s",
			       tk_query_table[transform->kind].name));
	for (size_t t = 0; t < selection->profile->threads.count; t++) {
		tk_spans before = selection->spans[t];
		if (!before.count)
			continue;
		tk_spans marked = spans_inside(&selection->profile->threads.items[t], test);
		if (transform->kind == TK_OUTSIDE)
			complement(&marked);
		selection->spans[t] = intersect(&before, &marked);
		free(before.items);
		free(marked.items);
	}
	return NULL;
}
