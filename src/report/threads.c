// Processes, pools and threads, with their time in each state.
#include <inttypes.h>

#include "profile/process_labels.h"
#include "report/branches.h"
#include "report/heading.h"
#include "report/process.h"

// Steps through a thread's earlier names. Gives a copy of the next, or NULL after the last.
static char *next_name(const char **names)
{
	size_t length = strcspn(*names, "\n");
	char *name = **names ? tk_strndup(*names, length) : NULL;
	*names += length + ((*names)[length] != '\0');
	return name;
}

static void put_json_thread(struct tk_json *json, const struct tk_profile *profile,
			    const struct tk_outline_row *row)
{
	const struct tk_thread *thread = &profile->threads.items[row->thread];
	const struct tk_process *process = &profile->processes.items[thread->process];
	tk_json_integer(json, "index", row->thread);
	tk_json_text(json, "name", row->name);
	tk_json_array(json, "earlier_names");
	const char *names = tk_string(profile, thread->earlier_names);
	for (char *name; (name = next_name(&names)); free(name))
		tk_json_text(json, NULL, name);
	tk_json_end_array(json);
	tk_json_integer(json, "pid", process->pid);
	tk_json_integer(json, "tid", thread->tid);
	tk_json_text(json, "process", tk_string(profile, process->name));
	tk_json_text(json, "process_label", tk_process_label(profile, thread->process));
	tk_json_text(json, "pool", thread->pool.i ? tk_string(profile, thread->pool) : NULL);
	tk_json_bool(json, "main", thread->main);
	tk_json_ms(json, "start_ms", (double)thread->start_ns);
	tk_json_ms(json, "end_ms", (double)thread->end_ns);
}

static void put_json_rows(struct tk_json *json, const struct tk_profile *profile,
			  const tk_outline *outline, enum tk_outline_kind kind, uint32_t limit)
{
	tk_json_array(json, kind == TK_OUTLINE_THREAD ? "threads" : "processes");
	for (size_t i = 1; i < outline->count && limit; i++) {
		const struct tk_outline_row *row = &outline->items[i];
		if (row->kind != kind)
			continue;
		limit--;
		tk_json_object(json, NULL);
		if (kind == TK_OUTLINE_THREAD)
			put_json_thread(json, profile, row);
		else
			tk_json_process(json, profile, row->process);
		tk_json_times(json, TK_ALL_STATES, row->times.ns);
		if (row->has_modes) {
			tk_json_ms(json, "user_ms", row->modes.user_ns);
			tk_json_ms(json, "kernel_ms", row->modes.kernel_ns);
		}
		tk_json_number(json, "total", row->times.total);
		tk_json_end_object(json);
	}
	tk_json_end_array(json);
}

struct table {
	const struct tk_result *result;
	const struct tk_outline_row *rows;
	const uint32_t *thread_counts; // For each process, selected or not.
	struct tk_grid grid;
};

// The one thread of a process has no row of its own.
static bool is_shown_as_process(const struct table *table, const struct tk_outline_row *row)
{
	return row->kind != TK_OUTLINE_PROCESS && table->thread_counts[row->process] == 1;
}

static uint32_t first_shown_child(const struct table *table, uint32_t at)
{
	uint32_t child = table->rows[at].first_child;
	return child && is_shown_as_process(table, &table->rows[child]) ? table->rows[child].next
									: child;
}

// The names that a thread has or had, other than those in `shown`.
static void put_other_names(struct tk_buffer *out, const struct tk_profile *profile, uint32_t index,
			    const char *shown)
{
	const struct tk_thread *thread = &profile->threads.items[index];
	const char *own = tk_string(profile, thread->name);
	if (!strstr(shown, own))
		tk_buffer_printf(out, "thread %s", own);
	const char *names = tk_string(profile, thread->earlier_names),
		   *lead = out->size ? "; was " : "was ";
	for (char *name; (name = next_name(&names)); free(name)) {
		if (strstr(shown, name) || !strcmp(name, own))
			continue;
		tk_buffer_printf(out, "%s%s", lead, name);
		lead = ", ";
	}
}

static void add_name(struct table *table, const struct tk_outline_row *row, const char *ink)
{
	const struct tk_profile *profile = table->result->profile;
	TK_AUTO(buffer) struct tk_buffer others = {0};
	const char *name = *row->name                        ? row->name
			   : row->kind == TK_OUTLINE_PROCESS ? "(process)"
							     : "(unnamed)";
	if (row->kind == TK_OUTLINE_THREAD) {
		put_other_names(&others, profile, row->thread, name);
	} else if (row->kind == TK_OUTLINE_PROCESS && table->thread_counts[row->process] == 1) {
		TK_AUTO(free)
		char *shown =
			tk_format("%s\n%s", name,
				  tk_string(profile, profile->processes.items[row->process].name));
		put_other_names(&others, profile, row->thread, shown);
	}
	if (others.size)
		tk_grid_printf(&table->grid, ink, "%s (%s)", name, tk_buffer_string(&others));
	else
		tk_grid_add(&table->grid, ink, name);
}

static void add_identity(struct table *table, const struct tk_outline_row *row)
{
	const struct tk_profile *profile = table->result->profile;
	const struct tk_process *process = &profile->processes.items[row->process];
	struct tk_grid *grid = &table->grid;
	bool is_process = row->kind == TK_OUTLINE_PROCESS;
	if (is_process)
		tk_grid_printf(grid, TK_FAINT, "pid:%" PRId64, process->pid);
	else if (row->kind == TK_OUTLINE_POOL)
		tk_grid_printf(grid, TK_FAINT, "pool of %u", row->threads);
	else
		tk_grid_printf(grid, TK_FAINT, "tid:%" PRId64,
			       profile->threads.items[row->thread].tid);
	if (row->kind == TK_OUTLINE_THREAD ||
	    (is_process && table->thread_counts[row->process] == 1))
		tk_grid_printf(grid, TK_FAINT, "index:%u", row->thread);
	else
		tk_grid_add(grid, NULL, "");
	tk_grid_add(grid, process->wait_status ? TK_RED : TK_FAINT,
		    is_process ? tk_exit_figure(process).text : "");
	// A process with a title has written over its arguments, or inherited its parent's.
	const char *command = tk_string(profile, process->command);
	tk_grid_add(grid, TK_FAINT,
		    is_process && !process->title.i && strcmp(command, row->name) != 0 ? command
										       : "");
}

static void add_time(struct tk_grid *grid, const char *ink, double ns)
{
	tk_grid_add(grid, ink, ns ? tk_time_figure(ns).text : "");
}

static void add_row(struct table *table, const struct tk_outline_row *row, const char *lead)
{
	const struct tk_selection *selection = table->result->selection;
	struct tk_grid *grid = &table->grid;
	const char *ink = row->kind == TK_OUTLINE_PROCESS ? TK_BOLD
			  : row->kind == TK_OUTLINE_POOL  ? TK_CYAN
							  : NULL;
	add_time(grid, ink, row->times.ns[TK_RUNNING]);
	add_time(grid, TK_FAINT, row->modes.user_ns);
	add_time(grid, TK_FAINT, row->modes.kernel_ns);
	for (int state = TK_READY; state < TK_STATE_COUNT; state++)
		add_time(grid, ink, row->times.ns[state]);
	struct tk_figure total =
		tk_amount_figure(selection->profile, selection->value, row->times.total);
	tk_grid_add(grid, ink, tk_selection_ns_per_unit(selection) ? "" : total.text);
	add_name(table, row, ink);
	tk_grid_lead(grid, lead);
	add_identity(table, row);
}

// Adds rows in pre-order, and returns how many.
static size_t add_rows(struct table *table, const struct tk_report *report, bool open_pools)
{
	TK_AUTO(branches) struct tk_branches branches = {.style = report->style};
	const struct tk_outline_row *rows = table->rows;
	size_t shown = 0;
	for (uint32_t at = rows[0].first_child, depth = 0; at && shown < report->limit; shown++) {
		add_row(table, &rows[at], tk_branches_lead(&branches, depth, !rows[at].next));
		if (first_shown_child(table, at) &&
		    (open_pools || rows[at].kind != TK_OUTLINE_POOL)) {
			at = first_shown_child(table, at);
			depth++;
			continue;
		}
		for (; at && !rows[at].next; depth--)
			at = rows[at].parent;
		at = rows[at].next;
	}
	return shown;
}

static void put_text(const struct tk_report *report, const struct tk_result *result,
		     const tk_outline *outline)
{
	static const struct tk_column columns[] = {
		{"Running"},
		{"User", .optional = true},
		{"Kernel", .optional = true},
		{"Ready"},
		{"Blocked"},
		{"Idle"},
		{"Total"},
		{"Name", TK_COLUMN_NAME},
		{"", TK_COLUMN_LABEL},
		{"", TK_COLUMN_LABEL, .optional = true},
		{"Exit"},
		{"Command", TK_COLUMN_TEXT, .optional = true},
		{0},
	};
	const struct tk_profile *profile = result->profile;
	TK_AUTO(free) uint32_t *thread_counts = TK_NEW(uint32_t, profile->processes.count);
	for (size_t i = 0; i < profile->threads.count; i++)
		thread_counts[profile->threads.items[i].process]++;
	struct table table = {result, outline->items, thread_counts, {.columns = columns}};
	size_t rows = 0;
	for (size_t i = 1; i < outline->count; i++)
		rows += !is_shown_as_process(&table, &outline->items[i]);

	struct tk_report cut = *report;
	cut.covers_all_states = true;
	tk_put_heading(&cut, result, result->total);
	// Where not all fit, a pool's own row stands for its workers.
	cut.limit = (uint32_t)add_rows(&table, report, rows <= report->limit);
	tk_grid_put(report->out, &table.grid, report->style);
	tk_grid_release(&table.grid);
	tk_put_hidden_rows(&cut, rows, "row");
}

void tk_report_threads(const struct tk_report *report, const struct tk_result *result,
		       enum tk_thread_order order)
{
	tk_outline outline = tk_make_outline(result, order);
	if (report->json) {
		struct tk_json json = tk_json_open_report(report, result, result->total);
		put_json_rows(&json, result->profile, &outline, TK_OUTLINE_THREAD, report->limit);
		put_json_rows(&json, result->profile, &outline, TK_OUTLINE_PROCESS, report->limit);
		tk_json_close_report(&json);
	} else {
		put_text(report, result, &outline);
	}
	free(outline.items);
}
