// Evaluates the DWARF expressions of unwind tables, in bounded time.
#pragma once

#include "unwind/target.h"

struct tk_expression_scope {
	const struct tk_window *frames;
	struct tk_stack_reader *stack;
	const struct tk_regs *regs;
};

// `offset` is that of the expression's length in `frames`. `cfa`, unless NULL, is pushed first.
// TK_WALK_UNFINISHED is success.
enum tk_walk_end tk_expression_evaluate(const struct tk_expression_scope *scope, int64_t offset,
					const uint64_t *cfa, uint64_t *out);
