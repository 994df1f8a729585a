// The FILTER of --threads, for recording and for queries alike.
//
// A comma-separated list. A term is a substring of the thread's or its pool's name in any letter
// case, a glob if it has * or ?, or pid:N, tid:N or index:N. A leading ! excludes.
#pragma once

#include <stdint.h>

#include "base/error.h"

struct tk_thread_facts {
	const char *name;
	const char *pool; // May be NULL.
	int64_t pid;
	int64_t tid;
	int64_t index;
};

struct tk_thread_filter;

// Fails with a usage error.
TK_MUST_USE struct tokay_error *tk_thread_filter_create(const char *text,
							struct tk_thread_filter **out);
void tk_thread_filter_destroy(struct tk_thread_filter *filter);
TK_DEFINE_AUTO(thread_filter, struct tk_thread_filter)

// A NULL filter takes every thread.
bool tk_thread_filter_takes(const struct tk_thread_filter *filter, struct tk_thread_facts thread);
