// The FILTER of --threads, for recording and for queries alike.
//
// A comma-separated list. A term is a substring of one of the thread's names or of its pool's, in
// any letter case; a glob if it has * or ?; pid:N, tid:N or index:N; or cmd:TEXT, for the command
// or title of its process. A leading ! excludes.
#pragma once

#include "profile/profile.h"

struct tk_thread_facts {
	const char *name;
	// These three may be NULL.
	const char *pool;
	const char *earlier_names; // Each followed by a newline.
	const char *command;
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

// Sets a flag for each of the profile's threads. Here a name or glob that fits no thread at all is
// taken as cmd:TEXT.
void tk_thread_filter_select(const struct tk_thread_filter *filter,
			     const struct tk_profile *profile, bool *taken);
