// What changed between two profiles, as a list of functions or as a tree.
#include "report/diff.h"

#include <math.h>

#include "report/branches.h"
#include "report/figures.h"
#include "report/heading.h"

static const char *const side_keys[TK_SIDES] = {"before", "after"};

// The mean of the side's runs.
static double total_of(const struct tk_diff *diff, enum tk_side side)
{
	return tk_diff_result(diff, side)->total / tk_diff_comparison(diff)->runs[side];
}

static bool has_several_runs(const struct tk_diff *diff)
{
	const uint32_t *runs = tk_diff_comparison(diff)->runs;
	return runs[TK_BEFORE] > 1 || runs[TK_AFTER] > 1;
}

static const char *name_of(const struct tk_diff *diff, uint32_t function)
{
	return function == TK_NONE ? NULL : tk_diff_function(diff, function).name;
}

static bool is_timed(const struct tk_diff *diff)
{
	return tk_selection_ns_per_unit(tk_diff_result(diff, TK_BEFORE)->selection) &&
	       tk_selection_ns_per_unit(tk_diff_result(diff, TK_AFTER)->selection);
}

static bool is_cpu_time(const struct tk_diff *diff)
{
	const struct tk_selection *selection = tk_diff_result(diff, TK_AFTER)->selection;
	return is_timed(diff) && selection->states == 1 << TK_RUNNING &&
	       selection->value == selection->profile->default_value;
}

char *tk_describe_regression(const struct tk_diff *diff, const struct tk_gate_view *gate)
{
	const struct tk_regression *found = &gate->regression;
	const char *function = name_of(diff, found->function), *wait = name_of(diff, found->wait);
	TK_AUTO(free)
	char *percent = tk_format(found->percent < 100 ? "%.3g%%" : "%.0f%%", found->percent);
	if (found->kind == TK_SELF_ROSE || found->kind == TK_SUBTREE_ROSE)
		return tk_format("%s rose by %s of the total%s, which is over %g%%", function,
				 percent,
				 found->kind == TK_SUBTREE_ROSE ? " with what it calls" : "",
				 gate->limit_percent);
	TK_AUTO(buffer) struct tk_buffer text = {0};
	tk_buffer_printf(&text, "%s rose by %s, which is over %g%%",
			 found->kind == TK_ELAPSED_ROSE ? "elapsed time"
			 : is_cpu_time(diff)            ? "CPU time"
							: "the total",
			 percent, gate->limit_percent);
	if (function)
		tk_buffer_printf(&text, "; most of all in %s", function);
	if (function && wait)
		tk_buffer_printf(&text, ", which waits in %s", wait);
	return tk_strdup(tk_buffer_string(&text));
}

static void put_json_change(struct tk_json *json, const struct tk_change *change)
{
	for (int side = 0; side < TK_SIDES; side++)
		tk_json_number(json, side_keys[side], change->cost[side]);
	tk_json_number(json, "change_percent", change->percent);
	tk_json_number(json, "noise_percent", change->noise);
	tk_json_bool(json, "significant", change->significant);
}

static void put_json_entry(struct tk_json *json, const struct tk_diff *diff,
			   const struct tk_diff_entry *entry, bool is_node)
{
	tk_json_object(json, NULL);
	if (is_node)
		tk_json_integer(json, "depth", entry->depth);
	tk_json_function(json, tk_diff_function(diff, entry->function), entry->category);
	put_json_change(json, &entry->self);
	tk_json_object(json, "total");
	put_json_change(json, &entry->total);
	tk_json_end_object(json);
	tk_json_end_object(json);
}

// Changes below a node can cancel out, so a heavy node is shown though it did not change.
static bool is_large(const struct tk_report *report, const struct tk_diff *diff,
		     const struct tk_change *change)
{
	bool large = fabs(change->percent) >= report->min_percent;
	for (int side = 0; side < TK_SIDES; side++)
		large |= change->cost[side] &&
			 100 * fabs(change->cost[side]) >=
				 report->min_percent * fabs(total_of(diff, side));
	return large;
}

// Begins an object, for a change whose costs are in nanoseconds.
static void open_json_times(struct tk_json *json, const char *key, struct tk_change change)
{
	tk_json_object(json, key);
	for (int side = 0; side < TK_SIDES; side++)
		change.cost[side] /= 1e6;
	put_json_change(json, &change);
}

static void put_json_run(struct tk_json *json, const struct tk_diff *diff)
{
	struct tk_run_change run = tk_diff_run_change(diff);
	tk_json_object(json, "total");
	put_json_change(json, &run.total);
	tk_json_end_object(json);
	if (!run.has_elapsed)
		return;
	open_json_times(json, "elapsed_ms", run.elapsed);
	tk_json_ms(json, "before_by_clock", run.clock_ns[TK_BEFORE]);
	tk_json_ms(json, "after_by_clock", run.clock_ns[TK_AFTER]);
	tk_json_end_object(json);
	open_json_times(json, "asleep_ms", run.asleep);
	tk_json_end_object(json);
}

static void put_json_gate(struct tk_json *json, const struct tk_diff *diff,
			  const struct tk_gate_view *gate)
{
	static const char *const reasons[] = {[TK_SELF_ROSE] = "self",
					      [TK_SUBTREE_ROSE] = "subtree",
					      [TK_RUN_COST_ROSE] = "total",
					      [TK_ELAPSED_ROSE] = "elapsed"};
	const struct tk_regression *found = &gate->regression;
	tk_json_object(json, "gate");
	tk_json_bool(json, "failed", found->kind);
	tk_json_text(json, "reason", reasons[found->kind]);
	tk_json_number(json, "change_percent", found->percent);
	tk_json_text(json, "function", name_of(diff, found->function));
	tk_json_text(json, "waits_in", name_of(diff, found->wait));
	tk_json_end_object(json);
}

static void put_json(const struct tk_report *report, const struct tk_diff_view *view,
		     const struct tk_gate_view *gate)
{
	struct tk_diff *diff = view->diff;
	struct tk_json json = {.out = report->out};
	tk_json_object(&json, NULL);
	tk_json_text(&json, "compares", tk_diff_comparison(diff)->absolute ? "absolute" : "shares");
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_result *result = tk_diff_result(diff, side);
		tk_json_object(&json, side_keys[side]);
		tk_json_heading(&json, result, total_of(diff, side));
		tk_json_integer(&json, "runs", tk_diff_comparison(diff)->runs[side]);
		tk_json_end_object(&json);
	}
	if (tk_diff_comparison(diff)->absolute)
		put_json_run(&json, diff);
	if (gate)
		put_json_gate(&json, diff, gate);
	tk_json_array(&json, "functions");
	for (size_t i = 0; i < view->functions.count && i < report->limit; i++)
		put_json_entry(&json, diff, &view->functions.items[i], false);
	tk_json_end_array(&json);
	if (view->as_tree) {
		tk_json_array(&json, "nodes");
		for (uint32_t id = tk_diff_next(diff, TK_TREE_TOP, report->depth > 0);
		     id != TK_NONE;) {
			struct tk_diff_entry node = tk_diff_node(diff, id);
			bool shown = is_large(report, diff, &node.total);
			if (shown)
				put_json_entry(&json, diff, &node, true);
			id = tk_diff_next(diff, id, shown && node.depth + 1 < report->depth);
		}
		tk_json_end_array(&json);
	}
	tk_json_close_report(&json);
}

static void put_heading(const struct tk_report *report, const struct tk_diff *diff)
{
	static const char *const leads[TK_SIDES] = {"Before: ", "After:  "};
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_result *result = tk_diff_result(diff, side);
		uint32_t runs = tk_diff_comparison(diff)->runs[side];
		TK_AUTO(free)
		char *lead = runs > 1 ? tk_format("%s%u runs, together ", leads[side], runs)
				      : tk_strdup(leads[side]);
		tk_put_scope(report, result, result->total, lead);
	}
	const char *what = is_timed(diff) ? "time" : "costs";
	if (tk_diff_comparison(diff)->absolute)
		tk_put_line(report->out, report->style, NULL,
			    "Comparing absolute %s%s. Changes are in percent of the total before.",
			    what, has_several_runs(diff) ? ", as the mean of the runs" : "");
	else
		tk_put_line(report->out, report->style, NULL,
			    "Comparing shares of each total. --absolute compares the %s.", what);
	tk_buffer_byte(report->out, '\n');
}

static void add_change(struct tk_grid *grid, const struct tk_change *change)
{
	bool rose = change->percent > 0;
	if (!change->cost[TK_BEFORE] && !change->cost[TK_AFTER])
		tk_grid_add(grid, NULL, "");
	else if (change->significant)
		tk_grid_printf(grid, rose ? TK_BOLD ";" TK_RED : TK_BOLD ";" TK_GREEN,
			       rose ? "▲ %+5.1f%%" : "▼ %+5.1f%%", change->percent);
	else
		tk_grid_printf(grid, TK_FAINT, fabs(change->percent) < 0.05 ? "%.1f%%" : "%+.1f%%",
			       fabs(change->percent) < 0.05 ? 0 : change->percent);
}

static void add_costs(struct tk_grid *grid, const struct tk_diff *diff,
		      const struct tk_change *change)
{
	for (int side = 0; side < TK_SIDES; side++) {
		const struct tk_result *result = tk_diff_result(diff, side);
		double cost = change->cost[side];
		struct tk_figure figure =
			tk_diff_comparison(diff)->absolute
				? tk_amount_figure(result->profile, result->selection->value, cost)
				: tk_percent_figure(cost, total_of(diff, side));
		tk_grid_add(grid, NULL, cost ? figure.text : "-");
	}
}

static void add_function(struct tk_grid *grid, const struct tk_diff *diff,
			 const struct tk_diff_entry *entry, const char *lead)
{
	struct tk_function function = tk_diff_function(diff, entry->function);
	tk_grid_add(grid, tk_ink_of(entry->color), function.name);
	tk_grid_lead(grid, lead);
	// A tid or a pid would be of one profile only.
	if (function.kind >= TK_FUNCTION_THREAD)
		tk_grid_add(grid, NULL, "");
	else
		tk_grid_place(grid, NULL, function);
}

static void add_noise(struct tk_grid *grid, const struct tk_change *change)
{
	tk_grid_printf(grid, TK_FAINT, "±%.1f%%", change->noise);
}

static void add_time_row(struct tk_grid *grid, const struct tk_change *change, const char *what)
{
	add_change(grid, change);
	add_noise(grid, change);
	for (int side = 0; side < TK_SIDES; side++)
		tk_grid_add(grid, NULL,
			    change->cost[side] ? tk_time_figure(change->cost[side]).text : "-");
	tk_grid_add(grid, NULL, what);
}

// The CPU time and elapsed time of the whole run, if the profiles have times.
static void put_run(const struct tk_report *report, const struct tk_diff *diff)
{
	struct tk_run_change run = tk_diff_run_change(diff);
	if (!run.has_elapsed)
		return;
	const struct tk_column columns[] = {
		{"Change"}, {"Noise"}, {"Before"}, {"After"}, {"Whole run", TK_COLUMN_TEXT}, {0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	add_change(&grid, &run.total);
	add_noise(&grid, &run.total);
	add_costs(&grid, diff, &run.total);
	tk_grid_add(&grid, NULL, "CPU time");
	add_time_row(&grid, &run.elapsed, "Elapsed time, without waits for a CPU");
	add_time_row(&grid, &run.asleep, "Of that, with every thread asleep");
	tk_grid_add(&grid, NULL, "");
	tk_grid_add(&grid, NULL, "");
	for (int side = 0; side < TK_SIDES; side++)
		tk_grid_add(&grid, TK_FAINT, tk_time_figure(run.clock_ns[side]).text);
	tk_grid_add(&grid, TK_FAINT, "Elapsed time by the clock");
	tk_grid_put(report->out, &grid, report->style);
	tk_buffer_byte(report->out, '\n');
}

static void put_verdict(const struct tk_report *report, const struct tk_diff_view *view)
{
	double rose = 0, fell = 0, compared = 0;
	for (size_t i = 0; i < view->functions.count; i++) {
		const struct tk_change *change =
			tk_diff_change(&view->functions.items[i], view->order);
		compared += change->cost[TK_BEFORE] || change->cost[TK_AFTER];
		rose += change->significant && change->percent > 0;
		fell += change->significant && change->percent < 0;
	}
	const char *cost = view->order == TK_ORDER_SELF ? "self" : "total";
	const char *noise =
		has_several_runs(view->diff) ? "the noise between runs" : "sampling noise";
	if (compared)
		tk_buffer_byte(report->out, '\n');
	if (rose || fell)
		tk_put_line(report->out, report->style, TK_BOLD,
			    "Beyond %s, %s cost rose (▲) in %s and fell (▼) in %s of "
			    "%s function%s.",
			    noise, cost, tk_count_figure(rose).text, tk_count_figure(fell).text,
			    tk_count_figure(compared).text, tk_plural(compared));
	else
		tk_put_line(report->out, report->style, TK_BOLD,
			    "No change of %s cost is beyond %s, in %s function%s.", cost, noise,
			    tk_count_figure(compared).text, tk_plural(compared));
	// A function that calls a shared helper more often changes no share of self cost.
	const struct tk_diff_entry *worst = tk_diff_risen_subtree(view->diff, &view->functions, 0);
	if (worst && !rose && view->order == TK_ORDER_SELF)
		tk_put_line(
			report->out, report->style, TK_RED,
			"With what it calls, %s rose by %.1f%%. --sort total lists such changes.",
			tk_diff_function(view->diff, worst->function).name, worst->total.percent);
}

static void put_list(const struct tk_report *report, const struct tk_diff_view *view)
{
	const struct tk_column columns[] = {
		{view->order == TK_ORDER_SELF ? "Self" : "Total"},
		{"Noise"},
		{"Before"},
		{"After"},
		{"Function", TK_COLUMN_FUNCTION},
		{"In", TK_COLUMN_TEXT},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	size_t rows = 0;
	for (size_t i = 0; i < view->functions.count; i++) {
		const struct tk_diff_entry *entry = &view->functions.items[i];
		const struct tk_change *change = tk_diff_change(entry, view->order);
		if (!(change->cost[TK_BEFORE] || change->cost[TK_AFTER]) || rows++ >= report->limit)
			continue;
		add_change(&grid, change);
		add_noise(&grid, change);
		add_costs(&grid, view->diff, change);
		add_function(&grid, view->diff, entry, "");
	}
	tk_grid_put(report->out, &grid, report->style);
	put_verdict(report, view);
	tk_put_hidden_rows(report, rows, "function");
}

struct row {
	uint32_t node;
	bool is_last;
};

struct walk {
	const struct tk_report *report;
	struct tk_diff *diff;
	TK_ARRAY(struct row) queue;
	size_t too_small;
	size_t too_deep;
};

static void queue_children(struct walk *walk, uint32_t node)
{
	struct tk_diff_entry parent = tk_diff_node(walk->diff, node);
	if (parent.depth + 1 >= walk->report->depth) {
		walk->too_deep += parent.has_children;
		return;
	}
	size_t first = walk->queue.count;
	for (struct tk_children children = tk_diff_children(walk->diff, node); children.count--;) {
		struct tk_diff_entry child =
			tk_diff_node(walk->diff, children.first + children.count);
		if (is_large(walk->report, walk->diff, &child.total))
			TK_PUSH(walk->queue,
				{children.first + children.count, walk->queue.count == first});
		else
			walk->too_small++;
	}
}

static void put_tree(const struct tk_report *report, const struct tk_diff_view *view)
{
	bool inverted = tk_diff_result(view->diff, TK_AFTER)->invert;
	const struct tk_column columns[] = {
		{"Total"},
		{"Before"},
		{"After"},
		{"Self"},
		{inverted ? "Function, then its callers" : "Function", TK_COLUMN_FUNCTION},
		{"In", TK_COLUMN_TEXT},
		{0},
	};
	TK_AUTO(grid) struct tk_grid grid = {.columns = columns};
	TK_AUTO(branches) struct tk_branches branches = {.style = report->style};
	struct walk walk = {report, view->diff};
	queue_children(&walk, TK_TREE_TOP);
	while (walk.queue.count) {
		struct row row = walk.queue.items[--walk.queue.count];
		struct tk_diff_entry node = tk_diff_node(view->diff, row.node);
		add_change(&grid, &node.total);
		add_costs(&grid, view->diff, &node.total);
		add_change(&grid, inverted ? &(struct tk_change){0} : &node.self);
		add_function(&grid, view->diff, &node,
			     tk_branches_lead(&branches, node.depth, row.is_last));
		queue_children(&walk, row.node);
	}
	free(walk.queue.items);
	tk_grid_put(report->out, &grid, report->style);
	put_verdict(report, view);
	tk_put_hidden_branches(report, walk.too_small, walk.too_deep);
}

// Says why a run passes although the list marks a rise over the limit.
static void put_moved(const struct tk_report *report, const struct tk_diff_view *view, double limit)
{
	for (size_t i = 0; i < view->functions.count; i++) {
		const struct tk_diff_entry *entry = &view->functions.items[i];
		if (!entry->self.significant || entry->self.percent <= limit ||
		    tk_diff_function(view->diff, entry->function).flags & TK_FUNC_SYNTHETIC)
			continue;
		tk_put_line(report->out, report->style, TK_GREEN,
			    "Passed: the cost of %s has moved there from other functions.",
			    name_of(view->diff, entry->function));
		return;
	}
}

void tk_report_gate(const struct tk_report *report, const struct tk_diff_view *view,
		    const struct tk_gate_view *gate)
{
	if (report->json) {
		put_json(report, view, gate);
		return;
	}
	put_heading(report, view->diff);
	if (tk_diff_comparison(view->diff)->absolute)
		put_run(report, view->diff);
	if (view->as_tree)
		put_tree(report, view);
	else
		put_list(report, view);
	if (gate && !gate->regression.kind)
		put_moved(report, view, gate->limit_percent);
}

void tk_report_diff(const struct tk_report *report, const struct tk_diff_view *view)
{
	tk_report_gate(report, view, NULL);
}
