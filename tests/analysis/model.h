// What each transform means, done naively on one stack at a time.
#pragma once

#include "analysis/query.h"

// A name is one letter. Capitals are managed, and the rest native. 'L' and 'l' are what the
// libraries "L" and "l" collapse to; 'P' and 'Q' are the platform categories, 'R' the other one.
struct frame {
	char name;
	char category;
	bool either; // Shown under every --implementation.
	bool inlined;
};

enum {
	DEEPEST = 400,
};

struct stack {
	struct frame frames[DEEPEST];
	size_t depth; // 0 once the sample is gone.
};

struct step {
	enum tk_transform_kind kind;
	char argument[8]; // A letter for each name.
};

// 'L', 'l', or 0 for a function in no library.
char library_of(char name);
void apply_step(struct stack *stack, struct step step, enum tk_implementation implementation);
void apply_implementation(struct stack *stack, enum tk_implementation implementation);
// Each letter is a part of the search.
void apply_search(struct stack *stack, const char *letters);
