// Grows and sorts a thread's sample columns.
#include "profile/samples.h"

#include <string.h>

#include "base/cleanup.h"

const char *const tk_state_names[TK_STATE_COUNT] = {"running", "ready", "blocked", "idle"};

static void fill_ones(double *column, size_t from, size_t to)
{
	for (size_t row = from; row < to; row++)
		column[row] = 1;
}

void tk_samples_reserve(struct tk_samples *samples, size_t count)
{
	if (count <= samples->capacity)
		return;
	size_t old = samples->capacity;
	size_t capacity = samples->capacity = tk_next_capacity(old, count);
	TK_RESIZE(samples->start_ns, capacity);
	TK_RESIZE(samples->stack, capacity);
	if (samples->duration_ns)
		TK_RESIZE(samples->duration_ns, capacity);
	if (samples->state)
		TK_RESIZE(samples->state, capacity);
	// Values are filled ahead, so that adding a sample need not look at every column.
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++)
		if (samples->values[value])
			fill_ones(TK_RESIZE(samples->values[value], capacity), old, capacity);
}

void tk_samples_set_duration(struct tk_samples *samples, size_t row, int64_t duration_ns)
{
	if (duration_ns && !samples->duration_ns)
		samples->duration_ns = TK_NEW(int64_t, samples->capacity);
	if (samples->duration_ns)
		samples->duration_ns[row] = duration_ns;
}

void tk_samples_set_state(struct tk_samples *samples, size_t row, enum tk_state state)
{
	if (state != TK_RUNNING && !samples->state)
		samples->state = TK_NEW(uint8_t, samples->capacity);
	if (samples->state)
		samples->state[row] = (uint8_t)state;
}

void tk_samples_set_value(struct tk_samples *samples, size_t row, uint32_t value, double amount)
{
	if (amount != 1 && !samples->values[value]) {
		samples->values[value] = TK_NEW(double, samples->capacity);
		fill_ones(samples->values[value], 0, samples->capacity);
	}
	if (samples->values[value])
		samples->values[value][row] = amount;
}

size_t tk_samples_add(struct tk_samples *samples, struct tk_sample sample)
{
	size_t row = samples->count;
	tk_samples_reserve(samples, row + 1);
	samples->count++;
	samples->start_ns[row] = sample.start_ns;
	samples->stack[row] = sample.stack;
	tk_samples_set_duration(samples, row, sample.duration_ns);
	tk_samples_set_state(samples, row, sample.state);
	return row;
}

// Merges two neighbouring sorted runs of rows.
static void merge_runs(const int64_t *start_ns, const size_t *from, size_t *to, size_t begin,
		       size_t middle, size_t end)
{
	size_t left = begin, right = middle;
	for (size_t at = begin; at < end; at++) {
		bool take_left = right == end ||
				 (left < middle && start_ns[from[left]] <= start_ns[from[right]]);
		to[at] = from[take_left ? left++ : right++];
	}
}

static size_t run_end(const int64_t *start_ns, const size_t *rows, size_t begin, size_t count)
{
	size_t end = TK_MIN(begin + 1, count);
	while (end < count && start_ns[rows[end - 1]] <= start_ns[rows[end]])
		end++;
	return end;
}

// A natural merge sort: samples are mostly in order already.
static size_t *sorted_rows(const int64_t *start_ns, size_t count)
{
	size_t *rows = TK_NEW(size_t, count);
	TK_AUTO(free) size_t *spare = TK_NEW(size_t, count);
	for (size_t row = 0; row < count; row++)
		rows[row] = row;
	while (run_end(start_ns, rows, 0, count) < count) {
		for (size_t begin = 0, end; begin < count; begin = end) {
			size_t middle = run_end(start_ns, rows, begin, count);
			end = run_end(start_ns, rows, middle, count);
			merge_runs(start_ns, rows, spare, begin, middle, end);
		}
		size_t *merged = spare;
		spare = rows;
		rows = merged;
	}
	return rows;
}

TK_INLINE void permute(void *column, size_t item_size, const size_t *rows, size_t count)
{
	if (!column)
		return;
	TK_AUTO(free) char *old = tk_realloc(NULL, count, item_size);
	memcpy(old, column, count * item_size);
	for (size_t row = 0; row < count; row++)
		memcpy((char *)column + row * item_size, old + rows[row] * item_size, item_size);
}

void tk_samples_sort(struct tk_samples *samples)
{
	size_t count = samples->count, ordered = 1;
	while (ordered < count && samples->start_ns[ordered - 1] <= samples->start_ns[ordered])
		ordered++;
	if (ordered >= count)
		return;

	TK_AUTO(free) size_t *rows = sorted_rows(samples->start_ns, count);
	permute(samples->start_ns, sizeof *samples->start_ns, rows, count);
	permute(samples->stack, sizeof *samples->stack, rows, count);
	permute(samples->duration_ns, sizeof *samples->duration_ns, rows, count);
	permute(samples->state, sizeof *samples->state, rows, count);
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++)
		permute(samples->values[value], sizeof(double), rows, count);
}

void tk_samples_release(struct tk_samples *samples)
{
	free(samples->start_ns);
	free(samples->stack);
	free(samples->duration_ns);
	free(samples->state);
	for (uint32_t value = 0; value < TK_MAX_VALUES; value++)
		free(samples->values[value]);
	*samples = (struct tk_samples){0};
}
