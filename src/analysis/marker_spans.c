// --during and --outside: narrows each thread's times by its own markers, or by other threads'.
#include "analysis/marker_spans.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/candidates.h"
#include "base/trim.h"
#include "base/units.h"
#include "profile/thread_filter.h"

struct marker_test {
	tk_string_id name; // TK_NONE if no marker has it.
	bool janks;        // It takes only janks, or else only other markers.
	int64_t least_ns;
	int64_t most_ns;
	bool *threads; // Whose markers count for every thread; NULL if each has its own.
};

static void tk_auto_marker_test(struct marker_test *test)
{
	free(test->threads);
}

#define OWN_JANK_NAME "name:" TK_JANK_NAME

static bool is_named(const struct tk_marker *marker, const struct marker_test *test)
{
	return marker->name.i == test->name.i && (marker->kind == TK_MARKER_JANK) == test->janks;
}

static bool has_marker(const struct tk_profile *profile, const char *name, bool janks,
		       struct marker_test *out)
{
	bool is_string = tk_strings_find(&profile->strings, name, &out->name);
	out->janks = janks;
	for (size_t t = 0; is_string && t < profile->threads.count; t++) {
		const struct tk_thread *thread = &profile->threads.items[t];
		for (size_t i = 0; i < thread->markers.count; i++)
			if (is_named(&thread->markers.items[i], out))
				return true;
	}
	out->name.i = TK_NONE;
	return false;
}

// "Jank" means the janks. A program's own markers of that name are found by "name:Jank", and by
// "Jank" only where there is no jank, as in a file that has been through another format.
static bool find_name(const struct tk_profile *profile, const char *name, struct marker_test *out)
{
	if (!strcmp(name, TK_JANK_NAME) && has_marker(profile, name, true, out))
		return true;
	return has_marker(profile, name, false, out) ||
	       (!strcmp(name, OWN_JANK_NAME) && has_marker(profile, TK_JANK_NAME, false, out));
}

const char *tk_marker_test_name(const char *name, enum tk_marker_kind kind)
{
	return kind != TK_MARKER_JANK && !strcmp(name, TK_JANK_NAME) ? OWN_JANK_NAME : name;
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

// Where the text's closing bound, such as "<=16ms", starts; NULL if it has none.
static char *last_bound(char *text)
{
	char *sign = text + strlen(text);
	while (sign > text && !strchr("<>", sign[-1]))
		sign--;
	if (sign == text)
		return NULL;
	const char *time = sign + (*sign == '=');
	time += strspn(time, " ");
	return isdigit((uint8_t)*time) || *time == '.' ? sign - 1 : NULL;
}

// Narrows the test by the bound, and cuts that off the text.
static struct tokay_error *take_bound(char *bound, struct marker_test *test)
{
	bool or_equal = bound[1] == '=';
	int64_t ns;
	TK_TRY(tk_parse_time(tk_trim(bound + 1 + or_equal), &ns));
	ns = TK_MIN(ns, 2 * TK_MAX_TIME_NS);
	if (*bound == '>')
		test->least_ns = TK_MAX(test->least_ns, ns + !or_equal);
	else
		test->most_ns = TK_MIN(test->most_ns, ns - !or_equal);
	*bound = '\0';
	return NULL;
}

struct tokay_error *tk_parse_marker_test(const char *text, char **name, int64_t *longer_than_ns)
{
	TK_AUTO(free) char *copy = tk_strdup(text);
	struct marker_test test = {.least_ns = 1};
	char *bound = last_bound(copy);
	if (bound && *bound == '>')
		TK_TRY(take_bound(bound, &test));
	*longer_than_ns = test.least_ns - 1;
	*name = tk_strdup(tk_trim(copy));
	return NULL;
}

// Reads the filter after `at`, and cuts it off the text.
static struct tokay_error *take_filter(struct tk_selection *selection, char *at,
				       struct marker_test *test)
{
	*at = '\0';
	const char *text = tk_trim(at + 1);
	TK_AUTO(thread_filter) struct tk_thread_filter *filter = NULL;
	TK_TRY(tk_thread_filter_create(text, &filter));
	size_t count = selection->profile->threads.count;
	test->threads = TK_NEW(bool, count);
	tk_thread_filter_select(filter, selection->profile, test->threads);
	if (!memchr(test->threads, true, count))
		TK_PUSH(selection->warnings, tk_format("no thread matches '%s'", text));
	return NULL;
}

// A name may itself end in something like a bound or a filter, so the longest that is a marker's
// name wins.
static struct tokay_error *read_test(struct tk_selection *selection, const char *text,
				     struct marker_test *out)
{
	*out = (struct marker_test){.least_ns = 1, .most_ns = INT64_MAX};
	TK_AUTO(free) char *copy = tk_strdup(text);
	for (int bounds = 0; !find_name(selection->profile, copy, out);) {
		char *bound = bounds < 2 ? last_bound(copy) : NULL;
		char *at = out->threads ? NULL : strrchr(copy, '@');
		if (at && (!bound || bound < at)) {
			TK_TRY(take_filter(selection, at, out));
			continue;
		}
		if (bound) {
			TK_TRY(take_bound(bound, out));
			bounds++;
			continue;
		}
		const char *name = tk_trim(copy);
		if (!find_name(selection->profile, name, out))
			warn_of_unknown(selection, name);
		break;
	}
	return NULL;
}

// Exact, and in the largest unit that leaves a whole part.
static void put_bound(struct tk_buffer *out, const char *sign, int64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	int64_t unit_ns = 1;
	for (; unit + 1 < TK_COUNT(units) && ns / unit_ns >= 1000; unit++)
		unit_ns *= 1000;
	tk_buffer_printf(out, "%s%" PRId64 "%s", sign, ns / unit_ns, ns % unit_ns ? "." : "");
	for (ns %= unit_ns; ns; ns %= unit_ns)
		tk_buffer_byte(out, (uint8_t)('0' + ns / (unit_ns /= 10)));
	tk_buffer_text(out, units[unit]);
}

void tk_put_marker_test(struct tk_buffer *out, const char *name, int64_t above_ns, int64_t up_to_ns)
{
	tk_buffer_text(out, name);
	if (above_ns != TK_NO_TIME)
		put_bound(out, ">", above_ns);
	if (up_to_ns != TK_NO_TIME)
		put_bound(out, "<=", up_to_ns);
}

// The span starts no earlier than those in the list.
static void add_span(tk_spans *spans, struct tk_span span)
{
	struct tk_span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
	if (last && span.start_ns <= last->end_ns)
		last->end_ns = TK_MAX(last->end_ns, span.end_ns);
	else
		TK_PUSH(*spans, span);
}

static tk_spans spans_inside(const struct tk_thread *thread, struct marker_test test)
{
	tk_spans spans = {0};
	for (size_t i = 0; i < thread->markers.count; i++) {
		const struct tk_marker *marker = &thread->markers.items[i];
		if (!is_named(marker, &test) || marker->end_ns == TK_NO_TIME ||
		    marker->end_ns - marker->start_ns < test.least_ns ||
		    marker->end_ns - marker->start_ns > test.most_ns)
			continue;
		add_span(&spans, (struct tk_span){marker->start_ns, marker->end_ns});
	}
	return spans;
}

static int compare_spans(const void *a, const void *b)
{
	const struct tk_span *x = a, *y = b;
	return (x->start_ns > y->start_ns) - (x->start_ns < y->start_ns);
}

// The times at which any of the test's threads is inside such a marker.
static tk_spans spans_of_threads(const struct tk_profile *profile, struct marker_test test)
{
	tk_spans all = {0}, joined = {0};
	for (size_t t = 0; t < profile->threads.count; t++) {
		tk_spans own = test.threads[t] ? spans_inside(&profile->threads.items[t], test)
					       : (tk_spans){0};
		for (size_t i = 0; i < own.count; i++)
			TK_PUSH(all, own.items[i]);
		free(own.items);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof *all.items, compare_spans);
	for (size_t i = 0; i < all.count; i++)
		add_span(&joined, all.items[i]);
	free(all.items);
	return joined;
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
	const struct tk_profile *profile = selection->profile;
	TK_AUTO(marker_test) struct marker_test test = {0};
	TK_TRY(tk_error_within(read_test(selection, transform->argument, &test), "--%s",
			       tk_query_table[transform->kind].name));
	tk_spans marked = {0};
	bool shared = false; // They are the same for every thread, and have been found.
	for (size_t t = 0; t < profile->threads.count; t++) {
		tk_spans before = selection->spans[t];
		if (!before.count)
			continue;
		if (!shared) {
			free(marked.items);
			marked = test.threads ? spans_of_threads(profile, test)
					      : spans_inside(&profile->threads.items[t], test);
			if (transform->kind == TK_OUTSIDE)
				complement(&marked);
			shared = test.threads;
		}
		selection->spans[t] = intersect(&before, &marked);
		free(before.items);
	}
	free(marked.items);
	return NULL;
}
