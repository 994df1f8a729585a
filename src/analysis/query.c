// The table of the query's options, and how each is read and written.
#include "analysis/query.h"

#include <inttypes.h>

#include "base/nearest.h"
#include "base/trim.h"
#include "base/units.h"
#include "profile/profile.h"
#include "profile/thread_filter.h"

enum {
	THREADS = TK_TRANSFORM_KINDS,
	STATE,
	RANGE,
	CRITICAL_PATH,
	SEARCH,
	IMPLEMENTATION,
	INVERT,
	VALUE,
	BY,
	NO_DEMANGLE,
	SHORT_NAMES,
};

// Each of these is a pass over all the stacks or names.
enum {
	MOST_TRANSFORMS = 500,
	MOST_SEARCH_PARTS = 100,
};

const struct tk_query_option tk_query_table[] = {
	[TK_FOCUS] = {"focus", "F", "Make F the one root, however it was reached"},
	[TK_FOCUS_CALLERS] = {"focus-callers", "F", "Keep the samples with F, cut below it"},
	[TK_FOCUS_SELF] = {"focus-self", "F", "Keep the samples whose innermost frame is F"},
	[TK_FOCUS_SUBTREE] = {"focus-subtree", "PATH", "Keep one node of the plain tree"},
	[TK_FOCUS_INVERTED] = {"focus-inverted", "PATH", "Keep one node of the inverted tree"},
	[TK_FOCUS_CATEGORY] = {"focus-category", "C", "Keep only the frames of category C"},
	[TK_MERGE] = {"merge", "F", "Remove F; its cost goes to its caller"},
	[TK_MERGE_NODE] = {"merge-node", "PATH", "Remove one node; its cost goes to its caller"},
	[TK_DROP] = {"drop", "F", "Drop the samples with F"},
	[TK_INNERMOST] = {"innermost", "F",
			  "Keep the samples in F itself, or in system code that it calls"},
	[TK_COLLAPSE] = {"collapse", "F", "Charge all that F calls to F"},
	[TK_COLLAPSE_LIBRARY] = {"collapse-library", "L", "Make each run of frames in L one frame"},
	[TK_COLLAPSE_RECURSION] = {"collapse-recursion", "F", "Make F...F one F"},
	[TK_COLLAPSE_DIRECT_RECURSION] = {"collapse-direct-recursion", "F",
					  "Make F calling F one F"},
	[TK_COLLAPSE_CYCLES] = {"collapse-cycles", NULL, "Make A B C A B C one A B C"},
	[TK_HIDE_PLATFORM] = {"hide-platform", NULL,
			      "Make each run of system or runtime frames one frame"},
	[TK_FOLD_RUNTIME] = {"fold-runtime", NULL,
			     "Charge an interpreter's native frames to the functions that it runs"},
	[TK_NO_INLINE] = {"no-inline", NULL, "Fold inlined calls into their callers"},
	[TK_DURING] = {"during", "M",
		       "Keep the samples in markers M, M>16ms, or other threads' M@FILTER"},
	[TK_OUTSIDE] = {"outside", "M", "Keep the samples outside such markers"},
	[THREADS] = {"threads", "FILTER",
		     "Names, globs, pid:N, tid:N, index:N or cmd:TEXT; ! excludes"},
	[STATE] = {"state", "LIST", "Of running (default), ready, blocked, idle; or all"},
	[RANGE] = {"range", "START:END", "Times from the profile's start, as in 1.5s:2s"},
	[CRITICAL_PATH] = {"critical-path", NULL,
			   "Replace each wait by what its waker did meanwhile"},
	[SEARCH] = {"search", "TEXT", "Keep the samples that have each comma-separated part"},
	[IMPLEMENTATION] = {"implementation", "KIND", "Keep all, native or managed frames"},
	[INVERT] = {"invert", NULL, "Put self time at the roots"},
	[VALUE] = {"value", "NAME", "Which value, where the file has several"},
	[BY] = {"by", "WHAT",
		"Group by thread, pool, process, executable, library, package, state or wait"},
	[NO_DEMANGLE] = {"no-demangle", NULL, "Show names exactly as the file has them"},
	[SHORT_NAMES] = {"short-names", NULL, "Leave arguments and templates out of names"},
};
const size_t tk_query_option_count = TK_COUNT(tk_query_table);

static const char *const implementations[] = {"all", "native", "managed", NULL};
static const char *const groupings[] = {"none",       "thread",  "pool",    "process", "state",
					"executable", "library", "package", "wait",    NULL};

void tk_query_release(struct tk_query *query)
{
	for (size_t i = 0; i < query->transforms.count; i++)
		free(query->transforms.items[i].argument);
	free(query->transforms.items);
	free(query->threads);
	free(query->search);
	free(query->value);
	*query = (struct tk_query){0};
}

static char *copy_text(const char *text)
{
	return text ? tk_strdup(text) : NULL;
}

struct tk_query tk_query_copy(const struct tk_query *query)
{
	struct tk_query copy = *query;
	copy.threads = copy_text(query->threads);
	copy.search = copy_text(query->search);
	copy.value = copy_text(query->value);
	memset(&copy.transforms, 0, sizeof copy.transforms);
	for (size_t i = 0; i < query->transforms.count; i++) {
		const struct tk_transform *transform = &query->transforms.items[i];
		TK_PUSH(copy.transforms, {transform->kind, copy_text(transform->argument)});
	}
	return copy;
}

const struct tk_query_option *tk_query_option(const char *name)
{
	for (size_t i = 0; i < tk_query_option_count; i++)
		if (!strcmp(tk_query_table[i].name, name))
			return &tk_query_table[i];
	return NULL;
}

static struct tokay_error *read_states(const char *text, uint32_t *out)
{
	const char *choices[TK_STATE_COUNT + 2] = {[TK_STATE_COUNT] = "all"};
	memcpy(choices, tk_state_names, sizeof tk_state_names);
	TK_AUTO(free) char *list = tk_strdup(text);
	uint32_t states = 0;
	for (char *rest = list; rest;) {
		int state;
		TK_TRY(tk_parse_choice(tk_trim(strsep(&rest, ",")), choices, &state));
		states |= state == TK_STATE_COUNT ? TK_ALL_STATES : 1U << state;
	}
	*out = states;
	return NULL;
}

static struct tokay_error *read_edge(const char *text, int64_t *out)
{
	if (!*text)
		return NULL;
	TK_TRY(tk_parse_time(text, out));
	*out = TK_MIN(*out, TK_MAX_TIME_NS);
	return NULL;
}

static struct tokay_error *read_range(const char *text, struct tk_query *query)
{
	TK_AUTO(free) char *start = tk_strdup(text);
	char *colon = strchr(start, ':');
	if (!colon)
		return tk_error_usage("'%s' is not START:END, such as 1.5s:2s or 500:", text);
	*colon = '\0';
	int64_t start_ns = -TK_MAX_TIME_NS, end_ns = TK_MAX_TIME_NS;
	TK_TRY(read_edge(start, &start_ns));
	TK_TRY(read_edge(colon + 1, &end_ns));
	if (end_ns < start_ns)
		return tk_error_usage("'%s' ends before it starts", text);
	query->has_range = true;
	query->start_ns = start_ns;
	query->end_ns = end_ns;
	return NULL;
}

static void replace_text(char **field, const char *text)
{
	free(*field);
	*field = *text ? tk_strdup(text) : NULL;
}

struct tokay_error *tk_check_search(const char *text)
{
	size_t parts = 1;
	for (; *text; text++)
		parts += *text == ',';
	return parts > MOST_SEARCH_PARTS
		       ? tk_error_usage("it is over the limit of %d comma-separated parts",
					MOST_SEARCH_PARTS)
		       : NULL;
}

static struct tokay_error *add_transform(struct tk_query *query, int kind, const char *argument)
{
	if (query->transforms.count >= MOST_TRANSFORMS)
		return tk_error_usage("the query is over the limit of %d transforms",
				      MOST_TRANSFORMS);
	TK_PUSH(query->transforms, {(enum tk_transform_kind)kind, copy_text(argument)});
	return NULL;
}

static struct tokay_error *set_switch(struct tk_query *query, int option, const char *value)
{
	bool on = !*value || !strcmp(value, "1") || !strcmp(value, "true");
	if (!on && strcmp(value, "0") != 0 && strcmp(value, "false") != 0)
		return tk_error_usage("takes no value, but was given '%s'", value);
	if (option == INVERT)
		query->invert = on;
	else if (option == CRITICAL_PATH)
		query->critical_path = on;
	else if (option == NO_DEMANGLE)
		query->no_demangle = on;
	else if (option == SHORT_NAMES)
		query->short_names = on;
	else if (on)
		return add_transform(query, option, NULL);
	return NULL;
}

static struct tokay_error *set_value(struct tk_query *query, int option, const char *value)
{
	TK_AUTO(thread_filter) struct tk_thread_filter *filter = NULL;
	int choice;
	switch (option) {
	case THREADS:
		TK_TRY(tk_thread_filter_create(value, &filter));
		replace_text(&query->threads, value);
		return NULL;
	case STATE:
		return read_states(value, &query->states);
	case RANGE:
		return read_range(value, query);
	case SEARCH:
		TK_TRY(tk_check_search(value));
		replace_text(&query->search, value);
		return NULL;
	case IMPLEMENTATION:
		TK_TRY(tk_parse_choice(value, implementations, &choice));
		query->implementation = (enum tk_implementation)choice;
		return NULL;
	case VALUE:
		replace_text(&query->value, value);
		return NULL;
	case BY:
		TK_TRY(tk_parse_choice(value, groupings, &choice));
		query->by = (enum tk_grouping)choice;
		return NULL;
	default:
		return add_transform(query, option, value);
	}
}

struct tokay_error *tk_query_set_option(struct tk_query *query,
					const struct tk_query_option *option, const char *value)
{
	int index = (int)(option - tk_query_table);
	if (!option->argument)
		return set_switch(query, index, value ? value : "");
	if (!value)
		return tk_error_usage("needs a value: %s", option->argument);
	return set_value(query, index, value);
}

struct tokay_error *tk_query_set(struct tk_query *query, const char *name, const char *value)
{
	const struct tk_query_option *option = tk_query_option(name);
	if (!option)
		return tk_error_usage("the query has no option '%s'", name);
	return tk_error_within(tk_query_set_option(query, option, value), "--%s", name);
}

static const char *spell_states(struct tk_buffer *out, uint32_t states)
{
	if (states == TK_ALL_STATES)
		return "all";
	for (int state = 0; state < TK_STATE_COUNT; state++)
		if (states >> state & 1)
			tk_buffer_printf(out, "%s%s", out->size ? "," : "", tk_state_names[state]);
	return tk_buffer_string(out);
}

// In milliseconds, and exact.
static void put_edge(struct tk_buffer *out, int64_t ns)
{
	if (ns <= -TK_MAX_TIME_NS || ns >= TK_MAX_TIME_NS)
		return;
	tk_buffer_printf(out, "%" PRId64 ".%06" PRId64, ns / 1000000, ns % 1000000);
	while (out->data[out->size - 1] == '0')
		out->size--;
	out->size -= out->data[out->size - 1] == '.';
}

static const char *spell_range(struct tk_buffer *out, const struct tk_query *query)
{
	put_edge(out, query->start_ns);
	tk_buffer_byte(out, ':');
	put_edge(out, query->end_ns);
	return tk_buffer_string(out);
}

void tk_query_visit(const struct tk_query *query, tk_query_visitor *visit, void *context)
{
	TK_AUTO(buffer) struct tk_buffer states = {0};
	TK_AUTO(buffer) struct tk_buffer range = {0};
	const struct tk_query_option *options = tk_query_table;
	if (query->threads)
		visit(context, options[THREADS].name, query->threads);
	if (query->states)
		visit(context, options[STATE].name, spell_states(&states, query->states));
	if (query->has_range)
		visit(context, options[RANGE].name, spell_range(&range, query));
	if (query->critical_path)
		visit(context, options[CRITICAL_PATH].name, NULL);
	if (query->value)
		visit(context, options[VALUE].name, query->value);
	for (size_t i = 0; i < query->transforms.count; i++)
		visit(context, options[query->transforms.items[i].kind].name,
		      query->transforms.items[i].argument);
	if (query->implementation)
		visit(context, options[IMPLEMENTATION].name,
		      implementations[query->implementation]);
	if (query->search)
		visit(context, options[SEARCH].name, query->search);
	if (query->by)
		visit(context, options[BY].name, groupings[query->by]);
	if (query->invert)
		visit(context, options[INVERT].name, NULL);
	if (query->no_demangle)
		visit(context, options[NO_DEMANGLE].name, NULL);
	if (query->short_names)
		visit(context, options[SHORT_NAMES].name, NULL);
}
