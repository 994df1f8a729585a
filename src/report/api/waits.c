// The Waits tab, the wait at one moment with its waker, and the critical path on the tracks.
#include "report/api/waits.h"

#include "analysis/own_code.h"
#include "analysis/timeline/path_runs.h"
#include "analysis/waits/wait_pieces.h"
#include "analysis/waits/wait_stats.h"
#include "profile/wait_labels.h"
#include "report/api/shapes.h"

enum {
	MOST_PARTIES = 8,
};

static const char *const outcomes[TK_WAIT_OUTCOMES] = {"ended", "timed_out", "unfinished"};

static const char *function_name(const struct tk_profile *profile, uint32_t function)
{
	return function == TK_NONE ? NULL : tk_function(profile, function).name;
}

// A moment by which the `wait` endpoint finds the wait again.
static void put_place(struct tk_json *json, const char *key, uint32_t thread,
		      const struct tk_wait *wait)
{
	if (!wait) {
		tk_json_text(json, key, NULL);
		return;
	}
	tk_json_object(json, key);
	tk_json_integer(json, "thread", thread);
	tk_api_put_time(json, "time_ms", (wait->start_ns + wait->end_ns) / 2);
	tk_json_end_object(json);
}

void tk_api_put_wait(struct tk_json *json, const char *key, const struct tk_profile *profile,
		     uint32_t thread, const struct tk_wait *wait)
{
	if (!wait) {
		tk_json_text(json, key, NULL);
		return;
	}
	tk_json_object(json, key);
	put_place(json, "place", thread, wait);
	tk_api_put_lifetime(json, wait->start_ns, wait->end_ns);
	tk_json_integer(json, "count", wait->count);
	tk_json_text(json, "kind", tk_wait_kind_of(profile, wait->object));
	tk_json_text(json, "object", tk_wait_label(profile, wait->object));
	tk_json_text(json, "outcome", outcomes[wait->outcome]);
	if (wait->waker == TK_NONE) {
		tk_json_text(json, "waker", NULL);
	} else {
		tk_json_object(json, "waker");
		tk_json_integer(json, "thread", wait->waker);
		tk_json_text(
			json, "function",
			function_name(profile, tk_own_function_of(profile, wait->waker_stack)));
		tk_api_put_recorded_stack(json, profile, wait->waker_stack);
		put_place(json, "wait", wait->waker, tk_wakers_own_wait(profile, wait));
		tk_json_end_object(json);
	}
	tk_json_end_object(json);
}

struct tokay_error *tk_api_wait(struct tk_api *api, const struct tk_request *request,
				struct tk_json *json)
{
	const struct tk_profile *profile = api->files[request->file].profile;
	TK_TRY(tk_request_check_indexes(&request->threads, profile->threads.count, "thread"));
	if (request->threads.count != 1)
		return tk_error_usage("'wait' takes one thread");
	uint32_t thread = request->threads.items[0];
	tk_api_put_wait(json, NULL, profile, thread,
			tk_wait_at(&profile->threads.items[thread], TK_BLOCKED, request->time_ns));
	return NULL;
}

static void destroy_stats(void *stats)
{
	tk_wait_stats_release(stats);
	free(stats);
}

static int compare_rows(const void *a, const void *b)
{
	const struct tk_object_waits *x = a, *y = b;
	if (tk_is_mostly_idle(x) != tk_is_mostly_idle(y))
		return tk_is_mostly_idle(x) ? 1 : -1;
	if (x->ns != y->ns)
		return x->ns > y->ns ? -1 : 1;
	return (x->object > y->object) - (x->object < y->object);
}

// In the order of `tokay waits`' text.
static const tk_wait_stats *stats_of(struct tk_view *view)
{
	TK_AUTO(buffer) struct tk_buffer key = {0};
	tk_wait_stats *stats = tk_cache_get(&view->waits, &key);
	if (stats)
		return stats;
	stats = TK_NEW(tk_wait_stats, 1);
	*stats = tk_wait_stats_of(view->result);
	if (stats->count)
		qsort(stats->items, stats->count, sizeof *stats->items, compare_rows);
	tk_cache_put(&view->waits, &key, stats, destroy_stats, 1);
	return stats;
}

// Without `in_full`, only the first, and without its stack.
static void put_parties(struct tk_json *json, const char *key, const struct tk_profile *profile,
			const tk_wait_parties *parties, bool in_full)
{
	tk_json_array(json, key);
	for (size_t i = 0; i < parties->count && i < (in_full ? MOST_PARTIES : 1); i++) {
		const struct tk_wait_party *party = &parties->items[i];
		tk_json_object(json, NULL);
		tk_json_integer(json, "thread", party->thread);
		tk_json_integer(json, "thread_count", party->thread_count);
		tk_json_text(json, "function", function_name(profile, party->function));
		tk_json_ms(json, "total_ms", party->ns);
		tk_api_put_recorded_stack(json, profile, in_full ? party->stack : TK_NO_STACK);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

static void put_object(struct tk_json *json, const char *key, const struct tk_profile *profile,
		       const struct tk_object_waits *waits, bool in_full)
{
	uint32_t function = tk_wait_function(profile, waits->object);
	tk_json_object(json, key);
	tk_json_integer(json, "func", function);
	tk_json_text(json, "kind", tk_wait_kind_of(profile, waits->object));
	tk_json_text(json, "name", function_name(profile, function));
	tk_json_bool(json, "idle", tk_is_mostly_idle(waits));
	tk_json_ms(json, "total_ms", waits->ns);
	tk_json_number(json, "count", (double)waits->count);
	tk_json_bool(json, "polled", waits->polled);
	tk_json_ms(json, "median_ms", waits->median_ns);
	tk_json_ms(json, "p99_ms", waits->p99_ns);
	put_parties(json, "waiters", profile, &waits->waiters, in_full);
	put_parties(json, "wakers", profile, &waits->wakers, in_full);
	tk_json_integer(json, "waiter_count", (int64_t)waits->waiters.count);
	tk_json_integer(json, "waker_count", (int64_t)waits->wakers.count);
	tk_json_object(json, "without_waker_ms");
	for (int outcome = 0; outcome < TK_WAIT_OUTCOMES; outcome++)
		tk_json_ms(json, outcomes[outcome], waits->without_waker_ns[outcome]);
	tk_json_end_object(json);
	uint32_t thread = waits->longest_thread;
	put_place(json, "longest", thread,
		  thread == TK_NONE
			  ? NULL
			  : &profile->threads.items[thread].waits.items[waits->longest_wait]);
	tk_json_end_object(json);
}

struct tokay_error *tk_api_waits(struct tk_api *api, const struct tk_request *request,
				 struct tk_json *json)
{
	struct tk_request asleep = *request;
	TK_TRY(tk_query_take_waits(&asleep.query));
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, &asleep, &view));
	const struct tk_profile *profile = view->result->profile;
	const tk_wait_stats *stats = stats_of(view);
	size_t found = 0;
	while (found < stats->count &&
	       tk_wait_function(profile, stats->items[found].object) != request->find)
		found++;

	tk_json_object(json, NULL);
	tk_api_put_totals(json, view);
	tk_json_integer(json, "row_count", (int64_t)stats->count);
	tk_json_array(json, "rows");
	for (size_t i = request->first; i < tk_request_page_end(request, stats->count); i++)
		put_object(json, NULL, profile, &stats->items[i], false);
	tk_json_end_array(json);
	found = found < stats->count ? found : 0;
	tk_api_put_index(json, "found", stats->count ? (uint32_t)found : TK_NONE);
	if (stats->count)
		put_object(json, "detail", profile, &stats->items[found], true);
	else
		tk_json_text(json, "detail", NULL);
	tk_json_end_object(json);
	return NULL;
}

// Frees them.
static void put_runs(struct tk_json *json, const char *key, tk_path_runs runs)
{
	tk_json_array(json, key);
	for (size_t i = 0; i < runs.count; i++) {
		tk_json_object(json, NULL);
		tk_json_integer(json, "thread", runs.items[i].thread);
		tk_json_integer(json, "start", runs.items[i].start);
		tk_json_integer(json, "end", runs.items[i].end);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
	free(runs.items);
}

struct tokay_error *tk_api_critical_path(struct tk_api *api, const struct tk_request *request,
					 struct tk_json *json)
{
	struct tk_request path = *request;
	path.query.critical_path = true;
	struct tk_view *view;
	TK_TRY(tk_view_open_plain(api, &path, &view));
	struct tk_selection whole = *view->result->selection;
	whole.states = TK_ALL_STATES;
	struct tk_path_drawing drawing = tk_draw_path(view->file->timeline, &whole, request->axis);
	tk_json_object(json, NULL);
	put_runs(json, "runs", drawing.all);
	put_runs(json, "leaders", drawing.leaders);
	tk_json_end_object(json);
	return NULL;
}
