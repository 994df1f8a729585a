// Tells which calls the compiler inlined.
#include "analysis/inlining.h"

bool tk_row_is_inlined(const struct tk_result *result, uint32_t row)
{
	const struct tk_profile *profile = result->profile;
	return result->rows.function[row] < tk_function_id(profile, TK_FUNCTION_LIBRARY, 0) &&
	       tk_stack_frame(profile, tk_result_origin(result, row))->inline_depth;
}

uint8_t *tk_find_inlining(const struct tk_profile *profile)
{
	uint8_t *flags = TK_NEW(uint8_t, tk_function_count(profile));
	for (size_t i = 0; i < profile->frames.rows.count; i++) {
		const struct tk_frame *frame = &profile->frames.rows.items[i];
		flags[frame->func.i] |= frame->inline_depth ? TK_INLINED : TK_CALLED;
	}
	return flags;
}
