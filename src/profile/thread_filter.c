// Reads a FILTER, and tests threads against it.
#include "profile/thread_filter.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/casefold.h"
#include "base/glob.h"
#include "base/trim.h"

enum term_kind {
	TERM_PID,
	TERM_TID,
	TERM_INDEX,
	TERM_SUBSTRING,
	TERM_GLOB,
};

struct term {
	enum term_kind kind;
	bool excludes;
	const char *text;
	int64_t number;
};

struct tk_thread_filter {
	struct tk_buffer text; // In lower case, and cut into the terms.
	TK_ARRAY(struct term) terms;
	bool only_excludes;
};

static struct tokay_error *read_term(const char *text, struct term *out)
{
	static const char *const prefixes[] = {"pid:", "tid:", "index:"};
	out->excludes = *text == '!';
	out->text = text += out->excludes;
	if (!*text)
		return tk_error_usage("'!' must be followed by the threads to leave out");
	out->kind = strpbrk(text, "*?") ? TERM_GLOB : TERM_SUBSTRING;
	for (size_t kind = 0; kind < TK_COUNT(prefixes); kind++) {
		if (strncmp(text, prefixes[kind], strlen(prefixes[kind])) != 0)
			continue;
		const char *digits = text + strlen(prefixes[kind]);
		char *end;
		errno = 0;
		out->number = strtoll(digits, &end, 10);
		if (end == digits || *end || errno)
			return tk_error_usage("'%s' must have a number after its colon", text);
		out->kind = (enum term_kind)kind;
	}
	return NULL;
}

struct tokay_error *tk_thread_filter_create(const char *text, struct tk_thread_filter **out)
{
	TK_AUTO(thread_filter) struct tk_thread_filter *filter = TK_NEW(struct tk_thread_filter, 1);
	filter->only_excludes = true;
	tk_casefold(&filter->text, text);
	for (char *rest = filter->text.data; rest;) {
		const char *word = tk_trim(strsep(&rest, ","));
		if (!*word)
			continue;
		struct term term = {0};
		TK_TRY(read_term(word, &term));
		filter->only_excludes &= term.excludes;
		TK_PUSH(filter->terms, term);
	}
	*out = TK_TAKE(filter);
	return NULL;
}

void tk_thread_filter_destroy(struct tk_thread_filter *filter)
{
	if (!filter)
		return;
	tk_buffer_release(&filter->text);
	free(filter->terms.items);
	free(filter);
}

static bool term_matches(const struct term *term, const struct tk_thread_facts *thread)
{
	switch (term->kind) {
	case TERM_PID:
		return thread->pid == term->number;
	case TERM_TID:
		return thread->tid == term->number;
	case TERM_INDEX:
		return thread->index == term->number;
	case TERM_SUBSTRING:
		return strstr(thread->name, term->text) || strstr(thread->pool, term->text);
	default:
		return tk_glob_matches(term->text, thread->name) ||
		       (*thread->pool && tk_glob_matches(term->text, thread->pool));
	}
}

bool tk_thread_filter_takes(const struct tk_thread_filter *filter, struct tk_thread_facts thread)
{
	if (!filter)
		return true;
	TK_AUTO(buffer) struct tk_buffer name = {0};
	TK_AUTO(buffer) struct tk_buffer pool = {0};
	thread.name = tk_casefold(&name, thread.name);
	thread.pool = tk_casefold(&pool, thread.pool ? thread.pool : "");

	bool taken = filter->only_excludes;
	for (size_t i = 0; i < filter->terms.count; i++) {
		if (!term_matches(&filter->terms.items[i], &thread))
			continue;
		if (filter->terms.items[i].excludes)
			return false;
		taken = true;
	}
	return taken;
}
