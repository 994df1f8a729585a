// Random requests, sound and not: none may crash or leak, and what is kept between requests must
// never change an answer.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "random_profile.h"
#include "report/api/api.h"

static const char *const endpoints[] = {
	"assembly",     "command",  "counters", "describe",      "flame",         "function",
	"functions",    "heaviest", "locate",   "marker",        "marker_chart",  "marker_table",
	"moment",       "node",     "source",   "stack_chart",   "tracks",        "tree",
	"overview",     "explain",  "heat_map", "marker_stats",  "match_threads", "poll",
	"track_totals", "wait",     "waits",    "critical_path",
};

// Each row is one field's choices: the first few are sound, and the last is not.
static const char *const needed[][5] = {
	{"first=0", "first=3", "first=4294967294", "first=1", "first=-1"},
	{"count=50", "count=0", "count=2000", "count=7", "count=2001"},
	{"width=300", "width=1", "width=8192", "width=37", "width=0"},
	{"start_ms=0&end_ms=2500", "start_ms=100&end_ms=100.000002", "start_ms=-1e12&end_ms=1e12",
	 "start_ms=400&end_ms=450", "start_ms=nan&end_ms=5"},
	{"time_ms=300&within_ms=2", "time_ms=-5&within_ms=0", "time_ms=1e12&within_ms=1e12",
	 "time_ms=900&within_ms=0.1", "time_ms=1&within_ms=-1"},
	{"tracks=0;1,2;3;4", "tracks=", "tracks=;", "tracks=1,2", "tracks=5"},
	{"threads=0", "threads=", "threads=1,2", "threads=4", "threads=1,,2"},
	{"counters=0,1", "counters=", "counters=1", "counters=0", "counters=2"},
	{"func=0", "func=1", "func=3", "func=7", "func=4000000000"},
	{"node=0", "node=1", "node=2", "node=4000000000", "node=x"},
	{"marker=0", "marker=17", "marker=100", "marker=239", "marker=240"},
	{"key=0", "key=0.1", "key=", "key=ffffffff.1", "key=0..1"},
	{"rows=10", "rows=1&column_ms=0.000001", "rows=200&column_ms=1e12", "rows=7&column_ms=3",
	 "rows=0"},
	{"filter=work*", "filter=", "filter=!", "filter=pid:100", "filter=%"},
	{"sort=name", "sort=name", "sort=self", "sort=duration", "sort="},
};

static const char *const optional[] = {
	"query.invert=",
	"query.search=parse",
	"query.state=all",
	"query.range=200:900",
	"query.threads=worker",
	"query.threads=nothing",
	"query.focus=lex",
	"query.merge=main",
	"query.during=request",
	"query.by=thread",
	"query.by=state",
	"query.by=wait",
	"query.critical-path=",
	"query.collapse-library=libapp.so",
	"query.drop=main",
	"query.hide-platform=",
	"query.focus=unknown",
	"before=",
	"before.threads=io",
	"before_file=1",
	"before.during=request<=20ms",
	"name=request",
	"query.by=library",
	"absolute=true",
	"wing=callers",
	"wing=callees",
	"file=1",
	"steps=open-all,0",
	"steps=reveal,2;close,1",
	"find=2",
	"levels=2",
	"search=item+1,-name:gc",
	"search=:,-:,size:1",
};

static void make_form(uint64_t *seed, struct tk_buffer *form)
{
	for (size_t i = 0; i < TK_COUNT(needed); i++) {
		uint32_t choice = random_below(seed, 100) ? random_below(seed, 4) : 4;
		tk_buffer_printf(form, "%s&", needed[i][choice]);
	}
	for (uint32_t count = random_below(seed, 4); count--;)
		tk_buffer_printf(form, "%s&", optional[random_below(seed, TK_COUNT(optional))]);
}

// Nodes are numbered as they are first met, so two sessions agree only on those met alike.
static struct tk_api *open_session(const struct tk_profile *before, const struct tk_profile *after)
{
	struct tk_api *api = tk_api_create(&(struct tk_api_options){
		.profiles = {before, after}, .names = {"a", "b"}, .version = "1"});
	TK_AUTO(buffer) struct tk_buffer out = {0};
	assert_int_equal(tk_api_ask(api, "tree", "first=0&count=9&steps=open-all,0", &out),
			 TK_API_OK);
	return api;
}

// Overwrites the numbers of nodes.
static const char *without_nodes(struct tk_buffer *answer)
{
	char *to = answer->data;
	for (const char *from = tk_buffer_string(answer); *from;) {
		bool names_node =
			!strncmp(from, "\"node\":", 7) || !strncmp(from, "\"parent\":", 9);
		if (names_node)
			from += strcspn(from, ",}");
		*to++ = *from++;
	}
	*to = '\0';
	return answer->data;
}

// The waits have nothing to do with the samples, and any thread may end any of them.
static struct tk_profile *with_waits(struct tk_profile *profile, uint64_t seed)
{
	const uint32_t ms = 1000000, threads = (uint32_t)profile->threads.count;
	for (int kind = 0; kind < TK_WAIT_KINDS; kind++)
		TK_PUSH(profile->wait_objects, {(uint8_t)kind, .peer = TK_NONE});
	for (int i = 0; i < 200; i++) {
		int64_t start_ns = random_below(&seed, 1200 * ms);
		struct tk_thread *thread = &profile->threads.items[random_below(&seed, threads)];
		TK_PUSH(thread->waits, {start_ns,
					start_ns + random_below(&seed, 90 * ms),
					0,
					random_below(&seed, 3),
					random_below(&seed, TK_WAIT_KINDS),
					random_below(&seed, threads),
					{random_below(&seed, profile->stacks.count)},
					(uint8_t)random_below(&seed, TK_WAIT_OUTCOMES)});
	}
	assert_null(tk_profile_finish(profile));
	return profile;
}

static void an_old_session_answers_as_a_new_one(void **state)
{
	TK_AUTO(profile) struct tk_profile *before = with_waits(random_profile(1, "a.c"), 1);
	TK_AUTO(profile) struct tk_profile *after = random_profile(2, "a.c");
	TK_AUTO(api) struct tk_api *old = open_session(before, after);
	uint64_t seed = 1;
	int answered = 0, refused = 0;
	for (int round = 0; round < 2500; round++) {
		const char *endpoint = endpoints[random_below(&seed, TK_COUNT(endpoints))];
		TK_AUTO(buffer) struct tk_buffer form = {0};
		make_form(&seed, &form);
		TK_AUTO(api) struct tk_api *fresh = open_session(before, after);
		TK_AUTO(buffer) struct tk_buffer got = {0};
		TK_AUTO(buffer) struct tk_buffer expected = {0};
		enum tk_api_status status =
			tk_api_ask(old, endpoint, tk_buffer_string(&form), &got);
		tk_api_ask(fresh, endpoint, form.data, &expected);
		if (strcmp(without_nodes(&got), without_nodes(&expected)) != 0)
			fail_msg("%s?%s\n%.300s\n%.300s", endpoint, form.data, got.data,
				 expected.data);
		answered += status == TK_API_OK;
		refused += status == TK_API_BAD_REQUEST;
	}
	assert_int_equal(answered + refused, 2500);
	assert_in_range(answered, 1250, 2400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(an_old_session_answers_as_a_new_one)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
