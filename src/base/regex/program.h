// A compiled regular expression: the instructions of a nondeterministic automaton.
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "base/regex.h"
#include "base/search.h"

enum {
	TK_REGEX_GROUPS = 10, // Group 0 is not used.
};

// Each goes on to the next instruction, unless it fails or says otherwise.
enum tk_regex_op {
	TK_REGEX_SET,            // Takes a character in `count` ranges from range `argument` on.
	TK_REGEX_SPLIT,          // Goes on, and also `argument` instructions ahead.
	TK_REGEX_JUMP,           // Goes only `argument` instructions ahead, or back.
	TK_REGEX_ASSERT,         // `argument` has a bit for each tk_regex_place() where it holds.
	TK_REGEX_SAVE,           // Notes the start (2N) or the end (2N + 1) of group N.
	TK_REGEX_BACK_REFERENCE, // Takes the text of group `argument` again.
	TK_REGEX_MATCH,
};

struct tk_regex_instruction {
	enum tk_regex_op op;
	int32_t argument;
	uint32_t count;
};

// Both ends are included.
struct tk_regex_range {
	uint32_t first;
	uint32_t last;
};

typedef TK_ARRAY(struct tk_regex_range) tk_regex_ranges;

struct tk_regex_program {
	TK_ARRAY(struct tk_regex_instruction) code;
	tk_regex_ranges ranges; // Those of one set are in order, and apart.
	bool has_back_references;
};

// Start from a zeroed program, and release it even after a failure.
TK_MUST_USE struct tokay_error *tk_regex_compile(const char *pattern, enum tk_regex_syntax syntax,
						 struct tk_regex_program *program);
void tk_regex_program_release(struct tk_regex_program *program);

// What lies on one side of a place in a name.
enum tk_regex_side {
	TK_REGEX_EDGE,
	TK_REGEX_WORD,
	TK_REGEX_OTHER,
	TK_REGEX_SIDES,
};

// The character 0 stands for the name's edge.
TK_INLINE enum tk_regex_side tk_regex_side_of(uint32_t c)
{
	bool is_word = (c | 0x20) - 'a' < 26 || c - '0' < 10 || c == '_';
	return is_word ? TK_REGEX_WORD : c ? TK_REGEX_OTHER : TK_REGEX_EDGE;
}

TK_INLINE int tk_regex_place(enum tk_regex_side before, enum tk_regex_side after)
{
	return (int)(before * TK_REGEX_SIDES + after);
}

TK_INLINE bool tk_regex_set_has(const struct tk_regex_program *program,
				struct tk_regex_instruction set, uint32_t c)
{
	if (!set.count)
		return false;
	const struct tk_regex_range *ranges = program->ranges.items + set.argument;
	const struct tk_regex_range *range =
		ranges + TK_LOWER_BOUND(i, set.count - 1, ranges[i].last < c);
	return range->first <= c && c <= range->last;
}
