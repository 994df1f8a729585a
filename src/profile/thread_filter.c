// Reads a FILTER, and tests threads against it.
#include "profile/thread_filter.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/casefold.h"
#include "base/glob.h"
#include "base/map.h"
#include "base/prefix.h"
#include "base/trim.h"
#include "profile/process_labels.h"

enum {
	// Each of these is matched against every thread's names.
	MOST_GLOBS = 100,
	MOST_NAMES = 1000,
	// These are looked up. The viewer lists the threads that are selected by number.
	MOST_NUMBERS = 1000000,
};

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
	bool of_process;
	const char *text;
	int64_t number;
};

struct tk_thread_filter {
	struct tk_buffer text;                 // In lower case, and cut into the terms.
	TK_ARRAY(struct term) terms;           // Those that are not numbers.
	struct tk_map numbers[TERM_SUBSTRING]; // For each other kind, from a number to `excludes`.
	bool only_excludes;
};

static struct tokay_error *read_term(const char *text, struct term *out)
{
	static const char *const prefixes[] = {"pid:", "tid:", "index:"};
	out->excludes = *text == '!';
	out->text = text += out->excludes;
	if (!*text)
		return tk_error_usage("'!' must be followed by the threads to leave out");
	out->of_process = tk_starts_with(text, "cmd:");
	if (out->of_process) {
		out->text = text += strlen("cmd:");
		if (!*text)
			return tk_error_usage("'cmd:' must be followed by a part of a command");
	}
	out->kind = strpbrk(text, "*?") ? TERM_GLOB : TERM_SUBSTRING;
	TK_TRY(tk_glob_check(text));
	for (size_t kind = 0; kind < TK_COUNT(prefixes) && !out->of_process; kind++) {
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

static void add_term(struct tk_thread_filter *filter, struct term term)
{
	filter->only_excludes &= term.excludes;
	if (term.kind >= TERM_SUBSTRING) {
		TK_PUSH(filter->terms, term);
		return;
	}
	uint32_t *excludes = tk_map_slot(&filter->numbers[term.kind], (uint64_t)term.number);
	*excludes = *excludes == true || term.excludes;
}

struct tokay_error *tk_thread_filter_create(const char *text, struct tk_thread_filter **out)
{
	TK_AUTO(thread_filter) struct tk_thread_filter *filter = TK_NEW(struct tk_thread_filter, 1);
	filter->only_excludes = true;
	tk_casefold(&filter->text, text);
	size_t globs = 0, names = 0, numbers = 0;
	for (char *rest = filter->text.data; rest;) {
		const char *word = tk_trim(strsep(&rest, ","));
		if (!*word)
			continue;
		struct term term = {0};
		TK_TRY(read_term(word, &term));
		if (term.kind == TERM_GLOB && ++globs > MOST_GLOBS)
			return tk_error_usage("it is over the limit of %d globs", MOST_GLOBS);
		if (term.kind == TERM_SUBSTRING && ++names > MOST_NAMES)
			return tk_error_usage("it is over the limit of %d names", MOST_NAMES);
		if (term.kind < TERM_SUBSTRING && ++numbers > MOST_NUMBERS)
			return tk_error_usage("it is over the limit of %d numbers", MOST_NUMBERS);
		add_term(filter, term);
	}
	*out = TK_TAKE(filter);
	return NULL;
}

void tk_thread_filter_destroy(struct tk_thread_filter *filter)
{
	if (!filter)
		return;
	tk_buffer_release(&filter->text);
	for (size_t kind = 0; kind < TK_COUNT(filter->numbers); kind++)
		tk_map_release(&filter->numbers[kind]);
	free(filter->terms.items);
	free(filter);
}

// Appends the text in lower case and a zero byte, unless it is NULL or empty.
static void add_text(struct tk_buffer *texts, const char *text)
{
	if (!text || !*text)
		return;
	TK_AUTO(buffer) struct tk_buffer folded = {0};
	tk_casefold(&folded, text);
	tk_buffer_put(texts, folded.data, folded.size + 1);
}

// The same for each line.
static void add_lines(struct tk_buffer *texts, const char *lines)
{
	size_t first = texts->size;
	add_text(texts, lines);
	for (size_t at = first; at < texts->size; at++)
		if (texts->data[at] == '\n')
			texts->data[at] = '\0';
	// The last line's newline has become its zero byte.
	texts->size -= texts->size > first && !texts->data[texts->size - 2];
}

static bool fits_any(const struct term *term, const struct tk_buffer *texts)
{
	for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1)
		if (term->kind == TERM_GLOB ? tk_glob_matches(term->text, texts->data + at)
					    : strstr(texts->data + at, term->text) != NULL)
			return true;
	return false;
}

// A thread, ready to be compared with terms.
struct subject {
	int64_t numbers[TERM_SUBSTRING]; // For each kind of term that has one.
	struct tk_buffer names;
	const struct tk_buffer *process_texts;
};

static void tk_auto_subject(struct subject *subject)
{
	tk_buffer_release(&subject->names);
}

static struct subject subject_of(struct tk_thread_facts thread,
				 const struct tk_buffer *process_texts)
{
	struct subject subject = {{thread.pid, thread.tid, thread.index},
				  .process_texts = process_texts};
	if (!*thread.name)
		tk_buffer_byte(&subject.names, 0);
	add_text(&subject.names, thread.name);
	add_text(&subject.names, thread.pool);
	add_lines(&subject.names, thread.earlier_names);
	return subject;
}

static bool term_matches(const struct term *term, bool of_process, const struct subject *subject)
{
	return fits_any(term, of_process ? subject->process_texts : &subject->names);
}

// `of_process`, if not NULL, overrides each term's own flag.
static bool takes(const struct tk_thread_filter *filter, const bool *of_process,
		  const struct subject *subject)
{
	bool taken = filter->only_excludes;
	for (size_t kind = 0; kind < TK_COUNT(filter->numbers); kind++) {
		uint32_t excludes =
			tk_map_get(&filter->numbers[kind], (uint64_t)subject->numbers[kind]);
		if (excludes == true)
			return false;
		taken |= !excludes;
	}
	for (size_t i = 0; i < filter->terms.count; i++) {
		const struct term *term = &filter->terms.items[i];
		if (!term_matches(term, of_process ? of_process[i] : term->of_process, subject))
			continue;
		if (term->excludes)
			return false;
		taken = true;
	}
	return taken;
}

bool tk_thread_filter_takes(const struct tk_thread_filter *filter, struct tk_thread_facts thread)
{
	if (!filter)
		return true;
	TK_AUTO(buffer) struct tk_buffer process_texts = {0};
	add_text(&process_texts, thread.command);
	TK_AUTO(subject) struct subject subject = subject_of(thread, &process_texts);
	return takes(filter, NULL, &subject);
}

static struct subject subject_at(const struct tk_profile *profile, size_t index,
				 const struct tk_buffer *process_texts)
{
	const struct tk_thread *thread = &profile->threads.items[index];
	struct tk_thread_facts facts = {
		.name = tk_string(profile, thread->name),
		.pool = tk_string(profile, thread->pool),
		.earlier_names = tk_string(profile, thread->earlier_names),
		.pid = profile->processes.items[thread->process].pid,
		.tid = thread->tid,
		.index = (int64_t)index,
	};
	return subject_of(facts, &process_texts[thread->process]);
}

void tk_thread_filter_select(const struct tk_thread_filter *filter,
			     const struct tk_profile *profile, bool *taken)
{
	size_t threads = profile->threads.count, processes = profile->processes.count;
	if (!filter) {
		memset(taken, true, threads);
		return;
	}
	TK_AUTO(free) struct tk_buffer *process_texts = TK_NEW(struct tk_buffer, processes);
	for (uint32_t i = 0; i < processes; i++) {
		add_text(&process_texts[i], tk_process_label(profile, i));
		add_text(&process_texts[i], tk_string(profile, profile->processes.items[i].name));
		add_text(&process_texts[i],
			 tk_string(profile, profile->processes.items[i].command));
	}
	TK_AUTO(free) struct subject *subjects = TK_NEW(struct subject, threads);
	for (size_t i = 0; i < threads; i++)
		subjects[i] = subject_at(profile, i, process_texts);

	TK_AUTO(free) bool *of_process = TK_NEW(bool, filter->terms.count);
	for (size_t k = 0; k < filter->terms.count; k++) {
		const struct term *term = &filter->terms.items[k];
		of_process[k] = true;
		for (size_t i = 0; i < threads && of_process[k] && !term->of_process; i++)
			of_process[k] = !term_matches(term, false, &subjects[i]);
	}
	for (size_t i = 0; i < threads; i++) {
		taken[i] = takes(filter, of_process, &subjects[i]);
		tk_auto_subject(&subjects[i]);
	}
	for (size_t i = 0; i < processes; i++)
		tk_buffer_release(&process_texts[i]);
}
