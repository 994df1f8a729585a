// Interns a stack in a profile, one frame at a time from the outermost.
//
// It remembers the last stack that it built. The next one mostly starts with the same frames, and
// those cost a comparison each instead of a look-up.
//
//	tk_stack_builder_begin(&builder, profile, !whole);
//	for (size_t depth = count; depth--;)
//		tk_stack_builder_push(&builder, frames[depth]);
//	sample.stack = tk_stack_builder_top(&builder);
#pragma once

#include "profile/profile.h"

// Zeroed, it is ready.
struct tk_stack_builder {
	struct tk_profile *profile;
	TK_ARRAY(tk_stack_id) rows; // Of each prefix of the last stack.
	size_t depth;               // Of the stack being built.
};

// Forgets the last stack. Call it at the end, and when the profile's tables start afresh.
TK_INLINE void tk_stack_builder_reset(struct tk_stack_builder *builder)
{
	TK_CLEAR(builder->rows);
	builder->depth = 0;
}

// None if no frame has been pushed.
TK_INLINE tk_stack_id tk_stack_builder_top(const struct tk_stack_builder *builder)
{
	return builder->depth ? builder->rows.items[builder->depth - 1] : TK_NO_STACK;
}

// Pushing TK_NO_FRAME does nothing.
TK_INLINE void tk_stack_builder_push(struct tk_stack_builder *builder, tk_frame_id frame)
{
	struct tk_stack_table *stacks = &builder->profile->stacks;
	if (frame.i == TK_NONE)
		return;
	if (builder->depth == builder->rows.count ||
	    stacks->frame[builder->rows.items[builder->depth].i].i != frame.i) {
		builder->rows.count = builder->depth;
		TK_PUSH(builder->rows,
			tk_stacks_intern(stacks, tk_stack_builder_top(builder), frame));
	}
	builder->depth++;
}

// Pushes the next `count` frames of the last stack again, or as many as it has. Returns how many.
TK_INLINE size_t tk_stack_builder_repeat(struct tk_stack_builder *builder, size_t count)
{
	count = TK_MIN(count, builder->rows.count - builder->depth);
	builder->depth += count;
	return count;
}

// A stack that is `truncated` lacks its outermost frames, and goes under "(truncated)".
TK_INLINE void tk_stack_builder_begin(struct tk_stack_builder *builder, struct tk_profile *profile,
				      bool truncated)
{
	builder->profile = profile;
	builder->depth = 0;
	if (truncated)
		tk_stack_builder_push(builder,
				      tk_profile_synthetic_frame(profile, TK_TRUNCATED_NAME));
}
