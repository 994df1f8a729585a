// Reads the two large tables of a Firefox file straight into their final form.
#include "formats/firefox/read_samples.h"

#define JANK_MS 50

enum {
	STACK,
	TIME,
	TIME_DELTA,
	WEIGHT,
	CPU,
	DELAY,
	OLD_DELAY
};
enum {
	PREFIX,
	PREFIX_OFFSET,
	FRAME
};

struct sample_reading {
	struct tk_fx_file *file;
	struct tk_fx_thread *thread;
};

static bool read_weight_type(void *context, struct tk_json_reader *json)
{
	struct sample_reading *reading = context;
	if (!tk_json_is(json, "weightType"))
		return false;
	reading->thread->weight_type = tk_json_as_text(tk_json_tree(json, &reading->file->arena));
	return true;
}

// The event delay grows while an event is being handled, so each peak is the end of a long event.
static void find_janks(struct tk_fx_thread *thread, const double *times_ms, const double *delays_ms,
		       size_t rows)
{
	struct tk_fx_jank last = {0};
	for (size_t row = 0; delays_ms && row < rows; row++) {
		if (isnan(delays_ms[row]))
			continue;
		if (last.delay_ms >= JANK_MS && delays_ms[row] < last.delay_ms)
			TK_PUSH(thread->janks, last);
		last = (struct tk_fx_jank){times_ms[row], delays_ms[row]};
	}
	if (last.delay_ms >= JANK_MS)
		TK_PUSH(thread->janks, last);
}

static void copy_weights(struct tk_samples *samples, const double *weights)
{
	for (size_t row = 0; weights && row < samples->count; row++)
		tk_samples_set_value(samples, row, TK_FX_WEIGHT,
				     isnan(weights[row]) ? 1 : weights[row]);
}

static void copy_samples(struct tk_samples *samples, const struct tk_table *table,
			 const double *times_ms, struct tk_json_reader *json)
{
	tk_samples_reserve(samples, table->rows);
	for (size_t row = 0; row < table->rows; row++) {
		double stack = tk_table_cell(table, STACK, row);
		samples->stack[row].i = tk_import_index(stack, TK_NONE);
		samples->start_ns[row] = tk_import_ns(times_ms[row], TK_NS_PER_MS);
		// A typed array has no null, so -1 stands for it.
		if (TK_UNLIKELY(samples->stack[row].i == TK_NONE && !isnan(stack) && stack != -1))
			tk_json_fail(json, "sample %zu has the impossible stack %g", row, stack);
		if (TK_UNLIKELY(samples->start_ns[row] > TK_MAX_TIME_NS))
			tk_json_fail(json, "sample %zu has no time, or an impossible one", row);
	}
	samples->count = table->rows;
}

void tk_fx_read_samples(struct tk_fx_file *file, struct tk_fx_thread *thread,
			struct tk_table *table, struct tk_json_reader *json)
{
	static const struct tk_table_layout layout = {
		{"stack", "time", "timeDeltas", "weight", "threadCPUDelta", "eventDelay",
		 "responsiveness"},
		.read_other = read_weight_type,
	};
	tk_table_read(table, json, &layout, &(struct sample_reading){file, thread});
	tk_samples_release(&thread->samples);
	free(TK_TAKE(thread->cpu_deltas));
	if (json->error || !table->rows)
		return;
	bool has_times = tk_table_column(table, TIME);
	double *times_ms = tk_table_column(table, has_times ? TIME : TIME_DELTA);
	if (!times_ms) {
		tk_json_fail(json, "a thread's samples have no times");
		return;
	}
	for (size_t row = 1; !has_times && row < table->rows; row++)
		times_ms[row] += times_ms[row - 1];

	copy_samples(&thread->samples, table, times_ms, json);
	copy_weights(&thread->samples, tk_table_column(table, WEIGHT));
	if (tk_table_column(table, CPU))
		thread->cpu_deltas =
			memcpy(tk_realloc(NULL, table->rows, sizeof(double)),
			       tk_table_column(table, CPU), table->rows * sizeof(double));
	find_janks(thread, times_ms,
		   tk_table_column(table, DELAY) ?: tk_table_column(table, OLD_DELAY), table->rows);
}

void tk_fx_read_stacks(struct tk_fx_file *file, struct tk_fx_code *code, struct tk_table *table,
		       struct tk_json_reader *json)
{
	static const struct tk_table_layout layout = {{"prefix", "prefixOffset", "frame"}};
	tk_table_read(table, json, &layout, NULL);
	if (code->stack_count)
		tk_json_fail(json, "there are two stack tables in one object");
	if (json->error)
		return;
	struct tk_stack_table *stacks = &file->profile->stacks;
	tk_stacks_reserve(stacks, stacks->count + table->rows);
	code->first_stack = stacks->count;
	for (size_t row = 0; row < table->rows; row++) {
		double prefix = tk_table_cell(table, PREFIX, row);
		if (tk_table_column(table, PREFIX_OFFSET) &&
		    tk_table_column(table, PREFIX_OFFSET)[row])
			prefix = (double)row - tk_table_column(table, PREFIX_OFFSET)[row];
		uint32_t parent = tk_import_index(prefix, row);
		if (parent == TK_NONE && !isnan(prefix)) {
			tk_json_fail(json, "stack %zu has the parent %g, which does not precede it",
				     row, prefix);
			return;
		}
		stacks->parent[stacks->count + row].i =
			parent == TK_NONE ? TK_NONE : stacks->count + parent;
		stacks->frame[stacks->count + row].i =
			tk_import_index(tk_table_cell(table, FRAME, row), TK_NONE);
	}
	code->stack_count = (uint32_t)table->rows;
	stacks->count += code->stack_count;
}

double tk_fx_read_one_stack(struct tk_table *table, struct tk_json_reader *json)
{
	static const struct tk_table_layout layout = {{"stack"}};
	tk_table_read(table, json, &layout, NULL);
	return table->rows ? tk_table_cell(table, STACK, 0) : NAN;
}
