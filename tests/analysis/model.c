// What each transform means, done naively on one stack at a time.
#include "model.h"

#include <ctype.h>

#define ABSENT SIZE_MAX

char library_of(char name)
{
	return strchr("abl", name) ? 'l' : strchr("AL", name) ? 'L' : '\0';
}

static bool is_hidden(struct frame frame, enum tk_implementation implementation)
{
	return implementation != TK_IMPLEMENTATION_ALL && !frame.either &&
	       !isupper(frame.name) == (implementation == TK_IMPLEMENTATION_MANAGED);
}

static void cut_out(struct stack *stack, size_t from, size_t to)
{
	memmove(stack->frames + from, stack->frames + to,
		(stack->depth - to) * sizeof *stack->frames);
	stack->depth -= to - from;
}

static void reverse(struct stack *stack)
{
	struct stack old = *stack;
	for (size_t i = 0; i < old.depth; i++)
		stack->frames[i] = old.frames[old.depth - 1 - i];
}

static size_t outermost(const struct stack *stack, char name)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].name == name)
			return i;
	return ABSENT;
}

static size_t innermost(const struct stack *stack, char name)
{
	for (size_t i = stack->depth; i--;)
		if (stack->frames[i].name == name)
			return i;
	return ABSENT;
}

static char innermost_own(const struct stack *stack, enum tk_implementation implementation)
{
	for (size_t i = stack->depth; i--;)
		if (stack->frames[i].category == 'R' &&
		    !is_hidden(stack->frames[i], implementation))
			return stack->frames[i].name;
	return '\0';
}

static bool all_hidden(const struct stack *stack, size_t from, size_t to,
		       enum tk_implementation implementation)
{
	while (from < to && is_hidden(stack->frames[from], implementation))
		from++;
	return from == to;
}

// Where the path's last frame is, if the stack begins with the path.
static size_t end_of_path(const struct stack *stack, const char *path,
			  enum tk_implementation implementation)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (stack->frames[i].name != *path && !is_hidden(stack->frames[i], implementation))
			break;
		if (stack->frames[i].name == *path && !*++path)
			return i;
	}
	return ABSENT;
}

static void start_at(struct stack *stack, size_t root)
{
	cut_out(stack, 0, root == ABSENT ? stack->depth : root);
}

static void collapse_runs(struct stack *stack, char name, enum tk_implementation implementation)
{
	for (size_t inner = 1; inner < stack->depth; inner++) {
		for (size_t outer = 0; outer < inner; outer++) {
			if (stack->frames[outer].name == name &&
			    stack->frames[inner].name == name &&
			    all_hidden(stack, outer + 1, inner, implementation)) {
				cut_out(stack, outer, inner);
				inner = outer;
			}
		}
	}
}

static void collapse_cycles(struct stack *stack)
{
	for (size_t end = 2; end <= stack->depth; end++) {
		for (size_t length = 1; 2 * length <= end; length++) {
			size_t same = 0;
			while (same < length && stack->frames[end - 1 - same].name ==
							stack->frames[end - 1 - same - length].name)
				same++;
			if (same == length) {
				cut_out(stack, end - length, end);
				end -= length;
				break;
			}
		}
	}
}

static void hide_platform(struct stack *stack, enum tk_implementation implementation)
{
	struct stack old = *stack;
	stack->depth = 0;
	size_t run = ABSENT;
	for (size_t i = 0; i < old.depth; i++) {
		struct frame frame = old.frames[i];
		if (is_hidden(frame, implementation)) {
			stack->frames[stack->depth++] = frame;
		} else if (frame.category == 'R') {
			stack->frames[stack->depth++] = frame;
			run = ABSENT;
		} else if (run == ABSENT) {
			run = stack->depth++;
			stack->frames[run] =
				(struct frame){frame.category, frame.category, true, frame.inlined};
		} else {
			stack->depth = run + 1; // Hidden frames inside the run go with it.
		}
	}
}

static bool is_managed(struct frame frame)
{
	return isupper(frame.name) && !frame.either;
}

static bool is_native_platform(struct frame frame)
{
	return frame.category != 'R' && !is_managed(frame);
}

static void fold_runtime(struct stack *stack)
{
	size_t first = 0;
	while (first < stack->depth && !is_managed(stack->frames[first]))
		first++;
	if (first == stack->depth)
		return;
	while (first && is_native_platform(stack->frames[first - 1]))
		first--;
	for (size_t i = stack->depth; i-- > first;)
		if (is_native_platform(stack->frames[i]))
			cut_out(stack, i, i + 1);
}

void apply_step(struct stack *stack, struct step step, enum tk_implementation implementation)
{
	char name = step.argument[0];
	size_t outer = outermost(stack, name), inner = innermost(stack, name);
	size_t node = end_of_path(stack, step.argument, implementation);
	switch (step.kind) {
	case TK_FOCUS:
		start_at(stack, outer);
		break;
	case TK_FOCUS_CALLERS:
		stack->depth = outer == ABSENT ? 0 : outer + 1;
		break;
	case TK_FOCUS_SELF:
		if (inner != ABSENT && !all_hidden(stack, inner + 1, stack->depth, implementation))
			inner = ABSENT;
		start_at(stack, inner);
		break;
	case TK_FOCUS_SUBTREE:
		start_at(stack, node);
		break;
	case TK_FOCUS_INVERTED:
		reverse(stack);
		start_at(stack, end_of_path(stack, step.argument, implementation));
		reverse(stack);
		break;
	case TK_FOCUS_CATEGORY:
	case TK_MERGE:
		for (size_t i = stack->depth; i--;)
			if (step.kind == TK_MERGE ? stack->frames[i].name == name
						  : stack->frames[i].category != name)
				cut_out(stack, i, i + 1);
		break;
	case TK_MERGE_NODE:
		if (node != ABSENT)
			cut_out(stack, node, node + 1);
		break;
	case TK_DROP:
		stack->depth = outer == ABSENT ? stack->depth : 0;
		break;
	case TK_INNERMOST:
		stack->depth = innermost_own(stack, implementation) == name ? stack->depth : 0;
		break;
	case TK_NO_INLINE:
		for (size_t i = stack->depth; i-- > 1;)
			if (stack->frames[i].inlined)
				cut_out(stack, i, i + 1);
		break;
	case TK_COLLAPSE:
		stack->depth = outer == ABSENT ? stack->depth : outer + 1;
		break;
	case TK_COLLAPSE_LIBRARY:
		for (size_t i = 0; i < stack->depth; i++)
			if (library_of(stack->frames[i].name) == name)
				stack->frames[i].name = name;
		collapse_runs(stack, name, implementation);
		break;
	case TK_COLLAPSE_RECURSION:
		if (outer != ABSENT)
			cut_out(stack, outer, inner);
		break;
	case TK_COLLAPSE_DIRECT_RECURSION:
		collapse_runs(stack, name, implementation);
		break;
	case TK_COLLAPSE_CYCLES:
		collapse_cycles(stack);
		break;
	case TK_FOLD_RUNTIME:
		fold_runtime(stack);
		break;
	case TK_HIDE_PLATFORM:
		hide_platform(stack, implementation);
		break;
	default: // --during and --outside choose samples, and leave stacks alone.
		break;
	}
}

void apply_implementation(struct stack *stack, enum tk_implementation implementation)
{
	for (size_t i = stack->depth; i--;)
		if (is_hidden(stack->frames[i], implementation))
			cut_out(stack, i, i + 1);
}

void apply_search(struct stack *stack, const char *letters)
{
	for (; *letters; letters++) {
		bool found = false;
		for (size_t i = 0; i < stack->depth; i++)
			found |= tolower(stack->frames[i].name) == tolower(*letters) ||
				 tolower(library_of(stack->frames[i].name)) == tolower(*letters);
		stack->depth = found ? stack->depth : 0;
	}
}
