// Reads a request's form into one struct, which has the fields of every endpoint.
#pragma once

#include "analysis/query.h"
#include "analysis/timeline/axis.h"

// One half of a function's butterfly: the tree of its callers, or of its callees.
enum tk_wing {
	TK_WING_NONE,
	TK_WING_CALLERS,
	TK_WING_CALLEES,
};

enum tk_step_kind {
	TK_STEP_OPEN,
	TK_STEP_CLOSE,
	TK_STEP_OPEN_ALL,
	TK_STEP_REVEAL,
};

struct tk_step {
	enum tk_step_kind kind;
	uint32_t path;
};

typedef TK_ARRAY(uint32_t) tk_indexes;

// An optional field that is absent is TK_NONE if it is a number, and NULL if it is text.
struct tk_request {
	uint32_t file;
	uint32_t before_file;
	struct tk_query query;
	struct tk_query before;
	bool compares;
	bool absolute;
	enum tk_wing wing;
	uint32_t func;
	uint32_t node;
	uint32_t marker;
	uint32_t find;
	uint32_t levels;
	uint32_t first;
	uint32_t count;
	uint32_t rows;
	struct tk_axis axis;
	int64_t time_ns;
	int64_t within_ns;
	int64_t column_ns;
	char *sort;
	char *search;
	char *key;
	char *name;
	char *filter;
	char *view;
	tk_indexes threads;
	tk_indexes counters;
	TK_ARRAY(tk_indexes) tracks;
	TK_ARRAY(struct tk_step) steps;
	uint64_t given; // A bit for each field.
};

// `needed` names the fields that must be there, with spaces between. All errors are usage errors.
// Release the request even after one.
TK_MUST_USE struct tokay_error *tk_request_read(const char *form, const char *needed,
						struct tk_request *out);
void tk_request_release(struct tk_request *request);
#define tk_auto_request tk_request_release

// The place of `text` among `choices`, which end with NULL.
TK_MUST_USE struct tokay_error *tk_request_choice(const char *text, const char *const *choices,
						  uint32_t *out);
// Fails unless each index is below `count`. `what` is "thread" or the like.
TK_MUST_USE struct tokay_error *tk_request_check_indexes(const tk_indexes *indexes, size_t count,
							 const char *what);

// Where the request's page of `count` rows ends.
TK_INLINE size_t tk_request_page_end(const struct tk_request *request, size_t count)
{
	return (size_t)TK_MIN((uint64_t)request->first + request->count, (uint64_t)count);
}
