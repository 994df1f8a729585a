// Regular expressions with limits on time and memory, alike on Linux and in WebAssembly.
//
// Neither glibc's nor wasi-libc's regexec() can be stopped, and a pattern of a few bytes can keep
// them busy for hours. The libraries that can, such as PCRE2, are not packaged for WebAssembly.
#pragma once

#include "base/error.h"

enum {
	// Characters and operators, once each count such as {3} has been written out.
	TK_REGEX_MOST_PARTS = 100000,
	// Of parentheses, and of repeats that apply to other repeats.
	TK_REGEX_MOST_DEPTH = 100,
	// For all the names that one tk_regex is tried on, beyond one pass over each.
	TK_REGEX_MOST_STEPS = 100000000,
};

// Both take UTF-8, and have (?:...), \d, \s and \w, their opposites \D, \S and \W, and \b and \B.
// Those and the classes such as [:alpha:] are ASCII.
enum tk_regex_syntax {
	// POSIX extended expressions, with GNU's \<, \> and back-references \1 to \9.
	TK_REGEX_POSIX,
	// Go's: escapes such as \] and \x41 work in brackets too, and x+? is x+. It lacks flags
	// such as (?i), and Unicode classes.
	TK_REGEX_GO,
};

struct tk_regex;

// Fails with a usage error, which does not quote the pattern.
TK_MUST_USE struct tokay_error *tk_regex_create(const char *pattern, enum tk_regex_syntax syntax,
						struct tk_regex **out);
void tk_regex_destroy(struct tk_regex *regex);
TK_DEFINE_AUTO(regex, struct tk_regex)

// Counts its steps in `*steps`, so that several patterns can have one limit.
void tk_regex_share_steps(struct tk_regex *regex, int64_t *steps);

// Whether the pattern matches anywhere in `name`. Once the steps are used up, it fails with a usage
// error. It serves one thread at a time.
TK_MUST_USE struct tokay_error *tk_regex_matches(struct tk_regex *regex, const char *name,
						 bool *out);
