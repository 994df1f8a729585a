// Runs a regular expression as a deterministic automaton, whose states are made as names need them.
#pragma once

#include "base/regex/program.h"

// The program must outlive it.
struct tk_dfa *tk_dfa_create(const struct tk_regex_program *program);
void tk_dfa_destroy(struct tk_dfa *dfa);

// A back-reference matches any text here. Making states is charged to `*steps_left`; once that is
// negative, the answer means nothing.
bool tk_dfa_matches(struct tk_dfa *dfa, const char *name, int64_t *steps_left);
