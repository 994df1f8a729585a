// Applies a query to a profile: the transformed stacks, and the weight of each.
#pragma once

#include "analysis/functions.h"
#include "analysis/selection.h"

// What the queries on one profile share, such as the sums of the last selection. The profile must
// outlive the analysis, and the analysis its results. It serves one thread at a time.
struct tk_analysis;

struct tk_analysis *tk_analysis_create(const struct tk_profile *profile);
void tk_analysis_destroy(struct tk_analysis *analysis);
TK_DEFINE_AUTO(analysis, struct tk_analysis)

// Stacks of functions. Transforms relink rows and never move them, so row N still shows the frame
// of the profile's stack N; the rows that --by adds follow. Parents precede children. Equal rows
// are not merged, and some rows are in no stack: start from a leaf or from tk_result_row().
struct tk_rows {
	const uint32_t *parent; // TK_NONE for a root.
	const uint32_t *function;
	const uint8_t *category;
	uint32_t count;
};

// The summed weight of one of the profile's stacks. Several leaves may have one row.
struct tk_leaf {
	uint32_t row;
	tk_stack_id stack;
	double weight; // Never 0.
};

struct tk_result {
	const struct tk_profile *profile;
	struct tk_selection *selection;
	bool transformed; // Some stacks may differ from the profile's, apart from --by.
	bool invert;
	enum tk_grouping by;
	struct tk_rows rows;
	const struct tk_leaf *leaves;
	size_t leaf_count;
	double total;        // Of the leaves.
	double percent_base; // What percentages are shares of: tk_percent_base().

	// For the accessors below.
	const uint32_t *row_of_stack; // NULL if each stack is its own row.
	const uint32_t *origin;       // For each row that --by added, the stack that it shows.
	const uint32_t *thread_group; // For each thread, the root that --by gives it.
	const uint32_t *row_group;    // Instead, for each row, if --by goes by the code.
	struct tk_result_storage *storage;
};

// The result keeps nothing of `query`.
TK_MUST_USE struct tokay_error *
tk_analysis_run(struct tk_analysis *analysis, const struct tk_query *query, struct tk_result **out);
// The same, for a caller with one query only.
TK_MUST_USE struct tokay_error *tk_result_create(const struct tk_profile *profile,
						 const struct tk_query *query,
						 struct tk_result **out);
void tk_result_destroy(struct tk_result *result);
TK_DEFINE_AUTO(result, struct tk_result)

// What any of the profile's stacks becomes, selected or not, after the transforms, implementation
// and search and before --by. TK_NONE if it is gone, or if `stack` is none.
TK_INLINE uint32_t tk_result_row(const struct tk_result *result, tk_stack_id stack)
{
	return stack.i == TK_NONE || !result->row_of_stack ? stack.i
							   : result->row_of_stack[stack.i];
}

// The profile's stack whose innermost frame a row shows; none for a root that --by added.
TK_INLINE tk_stack_id tk_result_origin(const struct tk_result *result, uint32_t row)
{
	uint32_t stacks = result->profile->stacks.count;
	return (tk_stack_id){row < stacks ? row : result->origin[row - stacks]};
}

// The function that --by puts above a sample whose tk_result_row() is `row`, at some moment of it.
// TK_NONE without --by.
uint32_t tk_result_root(const struct tk_result *result, uint32_t thread, enum tk_state state,
			uint32_t row, int64_t time_ns);
// The same where the row and the time do not matter; TK_NONE also for --by library, --by package
// and --by wait.
uint32_t tk_result_group(const struct tk_result *result, uint32_t thread, enum tk_state state);

struct tk_row_range {
	uint32_t first;
	uint32_t end;
};

// The rows that the leaves lie in. A query on few threads often uses only a part of the table.
struct tk_row_range tk_rows_of_leaves(const struct tk_result *result);

// A bit for each of the profile's stacks, set if tk_result_row() is not TK_NONE. NULL if that holds
// for all. It lasts as long as the result, and is much quicker to look up for millions of samples.
const uint64_t *tk_result_kept_stacks(const struct tk_result *result);

// Whether a transform made the function up.
bool tk_result_made(const struct tk_result *result, uint32_t function);

// For each row, whether its stack has one of the flagged functions. Free it.
bool *tk_rows_containing(const struct tk_rows *rows, const bool *functions);

// tk_select_functions(), but also among the functions that the query made up.
TK_MUST_USE struct tokay_error *tk_result_select(const struct tk_result *result, const char *text,
						 bool **out);
