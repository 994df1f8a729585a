// The stacks of a query while its transforms work on them.
//
// A transform is one forward pass. It may give rows new parents or functions, and says in a map
// what each row becomes: itself, an ancestor, or TK_NONE if its samples are gone.
#pragma once

#include "analysis/result.h"

struct tk_stage {
	const struct tk_profile *profile;
	struct tk_rows rows;
	uint32_t function_count;
	bool *hidden; // For each function, whether --implementation will remove it.
	bool *made;   // For each function, whether a transform made it up.
	// Where a transform that names something absent leaves its error, to go on as though that
	// were in no stack. NULL makes it fail.
	struct tokay_error **absence;
	int64_t regex_steps; // All of a query's patterns have one limit.

	// These are NULL until a transform changes them.
	uint32_t *parent;
	uint32_t *function;
	uint32_t *row_of_stack;
};

struct tk_stage tk_stage_start(const struct tk_profile *profile, struct tk_rows rows,
			       enum tk_implementation implementation);
// TK_AUTO(stage) calls it.
void tk_stage_release(struct tk_stage *stage);
#define tk_auto_stage tk_stage_release

// A column that the caller must fill, row by row. It may be the one that `stage->rows` had, so
// take a copy of those first, and read each row before writing it.
uint32_t *tk_stage_new_parents(struct tk_stage *stage);
uint32_t *tk_stage_new_functions(struct tk_stage *stage);

// Room for a number for each row, not zeroed.
uint32_t *tk_stage_new_map(const struct tk_stage *stage);
// Moves the samples as `map` says, and takes it over.
void tk_stage_move(struct tk_stage *stage, uint32_t *map);

TK_INLINE uint32_t tk_mapped(const uint32_t *map, uint32_t row)
{
	return row == TK_NONE ? TK_NONE : map[row];
}

// Returns `error`, unless the stage keeps it as its absence.
TK_MUST_USE struct tokay_error *tk_stage_absent(struct tk_stage *stage, struct tokay_error *error);
// A flag for each function, to be freed.
TK_MUST_USE struct tokay_error *tk_stage_select(struct tk_stage *stage, const char *text,
						bool **out);
