// One thread's samples, as columns.
#pragma once

#include "profile/tables.h"

enum tk_state {
	TK_RUNNING, // On a CPU.
	TK_READY,   // Wants a CPU.
	TK_BLOCKED, // Waits for something that it needs.
	TK_IDLE,    // Waits for work.
};

enum {
	TK_STATE_COUNT = TK_IDLE + 1,
	TK_MAX_VALUES = 32,
};

extern const char *const tk_state_names[TK_STATE_COUNT];

// A sample with no duration is a point, which a range takes whole or not at all. One with a
// duration spreads its values evenly over it, and a range clips it. Durations may overlap.
struct tk_sample {
	int64_t start_ns;
	int64_t duration_ns;
	tk_stack_id stack; // May be none: such a sample counts in no tree.
	enum tk_state state;
};

// A column that would hold only its default stays NULL. In a finished profile the rows are in
// order of `start_ns`.
struct tk_samples {
	int64_t *start_ns;
	tk_stack_id *stack;
	int64_t *duration_ns;          // Default 0.
	uint8_t *state;                // Default running.
	double *values[TK_MAX_VALUES]; // One for each of the profile's values. Default 1.
	size_t count;
	size_t capacity;
};

TK_INLINE int64_t tk_sample_duration_ns(const struct tk_samples *samples, size_t row)
{
	return samples->duration_ns ? samples->duration_ns[row] : 0;
}

TK_INLINE enum tk_state tk_sample_state(const struct tk_samples *samples, size_t row)
{
	return samples->state ? (enum tk_state)samples->state[row] : TK_RUNNING;
}

TK_INLINE double tk_sample_value(const struct tk_samples *samples, size_t row, uint32_t value)
{
	return samples->values[value] ? samples->values[value][row] : 1;
}

TK_INLINE struct tk_sample tk_sample_at(const struct tk_samples *samples, size_t row)
{
	return (struct tk_sample){.start_ns = samples->start_ns[row],
				  .duration_ns = tk_sample_duration_ns(samples, row),
				  .stack = samples->stack[row],
				  .state = tk_sample_state(samples, row)};
}

// Makes room for `count` rows in all.
void tk_samples_reserve(struct tk_samples *samples, size_t count);

// Appends a sample whose values are all 1, and returns its row.
size_t tk_samples_add(struct tk_samples *samples, struct tk_sample sample);

void tk_samples_set_duration(struct tk_samples *samples, size_t row, int64_t duration_ns);
void tk_samples_set_state(struct tk_samples *samples, size_t row, enum tk_state state);
void tk_samples_set_value(struct tk_samples *samples, size_t row, uint32_t value, double amount);

// Orders the rows by start; rows that start together keep their order.
void tk_samples_sort(struct tk_samples *samples);

// Frees the columns, and leaves no samples.
void tk_samples_release(struct tk_samples *samples);
