// tokay waits, as text and as JSON.
#include "report/waits.h"

#include <inttypes.h>

#include "analysis/waits/wait_stats.h"
#include "profile/process_labels.h"
#include "report/figures.h"
#include "report/heading.h"

enum {
	// Unless --limit is 0, text shows this many waiters and wakers of an object, and this many
	// objects that are mostly idle.
	MOST_PARTIES = 4,
	MOST_IDLE = 5,
};

struct printer {
	const struct tk_report *report;
	const struct tk_profile *profile;
	bool stacks;
};

static const char *object_name(const struct tk_profile *profile, uint32_t object)
{
	return tk_function(profile, tk_wait_function(profile, object)).name;
}

static const char *function_name(const struct tk_profile *profile, uint32_t function)
{
	return function == TK_NONE ? NULL : tk_function(profile, function).name;
}

static struct tk_function function_at(const struct tk_profile *profile, tk_stack_id stack)
{
	return tk_function(profile, tk_stack_frame(profile, stack)->func.i);
}

static void put_json_parties(struct tk_json *json, const char *key, struct printer printer,
			     const tk_wait_parties *parties)
{
	const struct tk_profile *profile = printer.profile;
	tk_json_array(json, key);
	for (size_t i = 0; i < parties->count; i++) {
		const struct tk_wait_party *party = &parties->items[i];
		tk_json_object(json, NULL);
		tk_json_text(json, "thread",
			     tk_string(profile, profile->threads.items[party->thread].name));
		tk_json_text(json, "function", function_name(profile, party->function));
		tk_json_ms(json, "total_ms", party->ns);
		if (printer.stacks) {
			tk_json_array(json, "stack");
			for (tk_stack_id at = party->stack; at.i != TK_NONE;
			     at = profile->stacks.parent[at.i])
				tk_json_text(json, NULL, function_at(profile, at).name);
			tk_json_end_array(json);
		}
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

static void put_json(struct printer printer, const tk_wait_stats *stats)
{
	struct tk_json json = {.out = printer.report->out};
	tk_json_object(&json, NULL);
	tk_json_array(&json, "waits");
	for (size_t i = 0; i < stats->count && i < printer.report->limit; i++) {
		const struct tk_object_waits *waits = &stats->items[i];
		tk_json_object(&json, NULL);
		tk_json_text(&json, "kind", tk_wait_kind_of(printer.profile, waits->object));
		tk_json_text(&json, "object", object_name(printer.profile, waits->object));
		tk_json_ms(&json, "total_ms", waits->ns);
		tk_json_number(&json, "count", (double)waits->count);
		put_json_parties(&json, "waiters", printer, &waits->waiters);
		put_json_parties(&json, "ended_by", printer, &waits->wakers);
		tk_json_end_object(&json);
	}
	tk_json_end_array(&json);
	tk_json_close_report(&json);
}

// A row under an object's. `ns` is left blank if it is 0.
static void add_detail(struct tk_grid *grid, double ns, const char *role, const char *ink,
		       const char *text)
{
	tk_grid_add(grid, NULL, ns ? tk_time_figure(ns).text : "");
	for (int blank = 0; blank < 3; blank++)
		tk_grid_add(grid, NULL, "");
	tk_grid_printf(grid, TK_FAINT, "  %s", role);
	tk_grid_add(grid, ink, text);
	tk_grid_lead(grid, "  ");
}

static void add_party(struct tk_grid *grid, struct printer printer, const char *role,
		      const struct tk_wait_party *party)
{
	const struct tk_profile *profile = printer.profile;
	const struct tk_thread *thread = &profile->threads.items[party->thread];
	TK_AUTO(buffer) struct tk_buffer text = {0};
	if (party->function != TK_NONE)
		tk_buffer_printf(&text, "%s in ", function_name(profile, party->function));
	const char *name = tk_string(profile, thread->name);
	if (party->thread_count > 1)
		tk_buffer_printf(&text, "%s (%u threads)", name, party->thread_count);
	else if (thread->main && profile->processes.count > 1)
		tk_buffer_printf(&text, "%s (pid %" PRId64 ")",
				 tk_process_label(profile, thread->process), thread->tid);
	else
		tk_buffer_printf(&text, "%s (tid %" PRId64 ")", name, thread->tid);
	add_detail(grid, party->ns, role, NULL, tk_buffer_string(&text));
	for (tk_stack_id at = party->stack; printer.stacks && at.i != TK_NONE;
	     at = profile->stacks.parent[at.i]) {
		add_detail(grid, 0, "", TK_FAINT, function_at(profile, at).name);
		tk_grid_lead(grid, "    ");
	}
}

static void add_parties(struct tk_grid *grid, struct printer printer, const char *role,
			const tk_wait_parties *parties)
{
	size_t shown = printer.report->limit == TK_NO_LIMIT || parties->count <= MOST_PARTIES
			       ? parties->count
			       : MOST_PARTIES - 1;
	double rest_ns = 0;
	for (size_t i = 0; i < parties->count; i++) {
		if (i < shown)
			add_party(grid, printer, role, &parties->items[i]);
		else
			rest_ns += parties->items[i].ns;
	}
	TK_AUTO(free) char *rest = tk_format("%zu others", parties->count - shown);
	if (shown < parties->count)
		add_detail(grid, rest_ns, role, TK_FAINT, rest);
}

static void add_object(struct tk_grid *grid, struct printer printer,
		       const struct tk_object_waits *waits)
{
	static const char *const no_wakers[TK_WAIT_OUTCOMES] = {
		[TK_WAIT_ENDED] = "not known",
		[TK_WAIT_TIMED_OUT] = "its timeout",
		[TK_WAIT_UNFINISHED] = "nothing: it was still waiting at the end",
	};
	tk_grid_add(grid, TK_BOLD, tk_time_figure(waits->ns).text);
	tk_grid_printf(grid, NULL, "%s%s",
		       waits->count ? tk_count_figure((double)waits->count).text : "",
		       waits->polled ? "+" : "");
	tk_grid_add(grid, NULL, waits->count ? tk_time_figure(waits->median_ns).text : "");
	tk_grid_add(grid, NULL, waits->count ? tk_time_figure(waits->p99_ns).text : "");
	tk_grid_add(grid, TK_CYAN, tk_wait_kind_of(printer.profile, waits->object));
	tk_grid_add(grid, TK_BOLD, object_name(printer.profile, waits->object));
	add_parties(grid, printer, "waiter", &waits->waiters);
	bool never_ended = waits->unfinished_ns >= waits->ns * (1 - 1e-9);
	add_parties(grid, printer, never_ended ? "waits for" : "ended by", &waits->wakers);
	for (int outcome = 0; outcome < TK_WAIT_OUTCOMES; outcome++)
		if (waits->without_waker_ns[outcome] >= waits->ns / 1000)
			add_detail(grid, waits->without_waker_ns[outcome], "ended by", TK_FAINT,
				   no_wakers[outcome]);
}

// Returns how many objects it showed, and notes whether any count is a lower bound.
static size_t put_table(struct printer printer, const tk_wait_stats *stats, bool idle, size_t limit,
			bool *polled)
{
	const struct tk_column columns[] = {{idle ? "Idle" : "Blocked"},
					    {"Waits"},
					    {"Median"},
					    {"p99"},
					    {"Kind", TK_COLUMN_LABEL},
					    {"Object", TK_COLUMN_NAME},
					    {0}};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	size_t shown = 0;
	for (size_t i = 0; i < stats->count && shown < limit; i++) {
		if (tk_is_mostly_idle(&stats->items[i]) != idle)
			continue;
		add_object(&grid, printer, &stats->items[i]);
		*polled |= stats->items[i].polled;
		shown++;
	}
	if (shown) {
		tk_buffer_byte(printer.report->out, '\n');
		tk_grid_put(printer.report->out, &grid, printer.report->style);
	}
	return shown;
}

static void put_note(const struct tk_report *report, const char *text)
{
	tk_buffer_byte(report->out, '\n');
	tk_put_line(report->out, report->style, TK_FAINT, "%s", text);
}

static void put_text(struct printer printer, const struct tk_result *result,
		     const tk_wait_stats *stats)
{
	struct tk_report report = *printer.report;
	report.covers_all_states = true;
	tk_put_scope(&report, result, result->total, "");
	bool polled = false;
	size_t shown = put_table(printer, stats, false, report.limit, &polled);
	size_t idle_limit = report.limit - shown;
	if (shown && report.limit != TK_NO_LIMIT)
		idle_limit = TK_MIN(idle_limit, (size_t)MOST_IDLE);
	shown += put_table(printer, stats, true, idle_limit, &polled);
	report.limit = (uint32_t)shown;
	tk_put_hidden_rows(&report, stats->count, "object");
	if (polled)
		put_note(&report, "A count with + is of the waits that polling saw. Shorter ones "
				  "add to the time, but not to the count, median or p99.");
	if (stats->count && !printer.profile->wait_objects.count)
		put_note(&report, "This profile does not say what its threads waited on.");
}

void tk_report_waits(const struct tk_report *report, const struct tk_result *result, bool stacks)
{
	TK_AUTO(wait_stats) tk_wait_stats stats = tk_wait_stats_of(result);
	struct printer printer = {report, result->profile, stacks};
	if (report->json)
		put_json(printer, &stats);
	else
		put_text(printer, result, &stats);
}
