// Reads a request's form into one struct.
#include "report/api/request.h"

#include <stddef.h>

#include "base/prefix.h"
#include "profile/profile.h"

enum {
	MOST_COLUMNS = 8192,
	MOST_ROWS = 2000,
	MOST_HEAT_ROWS = 200,
	MOST_TRACKS = 500,
	MOST_STEPS = 10000,
};

struct field {
	const char *name;
	struct tokay_error *(*read)(const struct field *field, const char *text, void *out);
	size_t offset;
	uint32_t least;
	uint32_t most;
};

// Steps over the digits at `*text`.
static bool take_number(const char **text, uint32_t *out)
{
	size_t digits = strspn(*text, "0123456789");
	unsigned long long value = digits && digits <= 10 ? strtoull(*text, NULL, 10) : TK_NONE;
	*text += digits;
	*out = (uint32_t)value;
	return value < TK_NONE;
}

static struct tokay_error *read_number(const struct field *field, const char *text, void *out)
{
	uint32_t *number = out, most = field->most ? field->most : TK_NONE - 1;
	const char *rest = text;
	if (!take_number(&rest, number) || *rest || *number < field->least || *number > most)
		return tk_error_usage("'%s' is not a whole number from %u to %u", text,
				      field->least, most);
	return NULL;
}

static struct tokay_error *read_time(const struct field *field, const char *text, void *out)
{
	char *rest;
	double ns = strtod(text, &rest) * 1e6;
	const int64_t most_ns = TK_MAX_TIME_NS / 2;
	if (rest == text || *rest || !(fabs(ns) <= (double)most_ns))
		return tk_error_usage("'%s' is not a time in milliseconds", text);
	*(int64_t *)out = llround(ns);
	return NULL;
}

static struct tokay_error *read_text(const struct field *field, const char *text, void *out)
{
	*(char **)out = tk_strdup(text);
	return NULL;
}

static struct tokay_error *read_search(const struct field *field, const char *text, void *out)
{
	TK_TRY(tk_check_search(text));
	return read_text(field, text, out);
}

static struct tokay_error *read_switch(const struct field *field, const char *text, void *out)
{
	uint32_t choice;
	TK_TRY(tk_request_choice(text, (const char *[]){"false", "true", NULL}, &choice));
	*(bool *)out = choice;
	return NULL;
}

static struct tokay_error *read_wing(const struct field *field, const char *text, void *out)
{
	uint32_t choice;
	TK_TRY(tk_request_choice(text, (const char *[]){"callers", "callees", NULL}, &choice));
	*(enum tk_wing *)out = choice ? TK_WING_CALLEES : TK_WING_CALLERS;
	return NULL;
}

// A form has the empty field "query" or "before" for each query, so that one with no options is
// still sent.
static struct tokay_error *read_presence(const struct field *field, const char *text, void *out)
{
	if (*text)
		return tk_error_usage("its options go in fields named %s.OPTION", field->name);
	return NULL;
}

// Reads up to a semicolon or the end.
static struct tokay_error *take_indexes(const char **text, tk_indexes *out)
{
	while (**text && **text != ';') {
		uint32_t index;
		if ((out->count && *(*text)++ != ',') || !take_number(text, &index))
			return tk_error_usage("expected whole numbers with commas between");
		TK_PUSH(*out, index);
	}
	return NULL;
}

static struct tokay_error *read_indexes(const struct field *field, const char *text, void *out)
{
	TK_TRY(take_indexes(&text, out));
	return *text ? tk_error_usage("expected one list") : NULL;
}

static struct tokay_error *read_tracks(const struct field *field, const char *text, void *out)
{
	struct tk_request *request = out;
	for (bool more = *text; more; more = *text++) {
		if (request->tracks.count == MOST_TRACKS)
			return tk_error_usage("ask for at most %d at a time", MOST_TRACKS);
		TK_PUSH(request->tracks, {0});
		TK_TRY(take_indexes(&text, &request->tracks.items[request->tracks.count - 1]));
	}
	return NULL;
}

static struct tokay_error *read_steps(const struct field *field, const char *text, void *out)
{
	static const char *const kinds[] = {"open", "close", "open-all", "reveal", NULL};
	struct tk_request *request = out;
	for (bool more = *text; more; more = *text++) {
		if (request->steps.count == MOST_STEPS)
			return tk_error_usage("it is over the limit of %d opened or closed nodes",
					      MOST_STEPS);
		size_t length = strcspn(text, ",");
		TK_AUTO(free) char *name = tk_strndup(text, length);
		uint32_t kind, path;
		TK_TRY(tk_request_choice(name, kinds, &kind));
		text += length + (text[length] == ',');
		if (!take_number(&text, &path) || (*text && *text != ';'))
			return tk_error_usage("expected a node after '%s'", name);
		TK_PUSH(request->steps, {(enum tk_step_kind)kind, path});
	}
	return NULL;
}

#define AT(member) offsetof(struct tk_request, member)

static const struct field fields[] = {
	{"absolute", read_switch, AT(absolute)},
	{"before", read_presence},
	{"before_file", read_number, AT(before_file)},
	{"column_ms", read_time, AT(column_ns)},
	{"count", read_number, AT(count), 0, MOST_ROWS},
	{"counters", read_indexes, AT(counters)},
	{"end_ms", read_time, AT(axis.end_ns)},
	{"file", read_number, AT(file)},
	{"filter", read_text, AT(filter)},
	{"find", read_number, AT(find)},
	{"first", read_number, AT(first)},
	{"func", read_number, AT(func)},
	{"key", read_text, AT(key)},
	{"levels", read_number, AT(levels)},
	{"marker", read_number, AT(marker)},
	{"name", read_text, AT(name)},
	{"node", read_number, AT(node)},
	{"query", read_presence},
	{"rows", read_number, AT(rows), 1, MOST_HEAT_ROWS},
	{"search", read_search, AT(search)},
	{"sort", read_text, AT(sort)},
	{"start_ms", read_time, AT(axis.start_ns)},
	{"steps", read_steps},
	{"threads", read_indexes, AT(threads)},
	{"time_ms", read_time, AT(time_ns)},
	{"tracks", read_tracks},
	{"view", read_text, AT(view)},
	{"width", read_number, AT(axis.width), 1, MOST_COLUMNS},
	{"wing", read_wing, AT(wing)},
	{"within_ms", read_time, AT(within_ns)},
};

// The field's bit in `given`; 0 if there is no such field.
static uint64_t bit_of(const char *name, size_t length)
{
	for (size_t i = 0; i < TK_COUNT(fields); i++)
		if (strlen(fields[i].name) == length && !memcmp(fields[i].name, name, length))
			return 1ULL << i;
	return 0;
}

static struct tokay_error *set_field(void *context, const char *name, const char *text)
{
	struct tk_request *request = context;
	request->compares |= tk_after_prefix(name, "before") != NULL;
	if (tk_after_prefix(name, "query."))
		return tk_query_set(&request->query, tk_after_prefix(name, "query."), text);
	if (tk_after_prefix(name, "before."))
		return tk_query_set(&request->before, tk_after_prefix(name, "before."), text);

	uint64_t bit = bit_of(name, strlen(name));
	if (!bit)
		return tk_error_usage("no request has a field '%s'", name);
	if (request->given & bit)
		return tk_error_usage("'%s' is given twice", name);
	request->given |= bit;
	const struct field *field = &fields[__builtin_ctzll(bit)];
	return tk_error_within(field->read(field, text, (char *)request + field->offset), "%s",
			       name);
}

struct tokay_error *tk_request_read(const char *form, const char *needed, struct tk_request *out)
{
	*out = (struct tk_request){.file = TK_NONE,
				   .func = TK_NONE,
				   .node = TK_NONE,
				   .marker = TK_NONE,
				   .find = TK_NONE,
				   .levels = TK_NONE,
				   .axis.start_ns = -TK_MAX_TIME_NS,
				   .axis.end_ns = TK_MAX_TIME_NS};
	TK_TRY(tk_read_form(form, set_field, out));
	for (size_t length; (length = strcspn(needed, " ")); needed += length + !!needed[length])
		if (!(out->given & bit_of(needed, length)))
			return tk_error_usage("the request needs '%.*s'", (int)length, needed);
	if (out->axis.end_ns <= out->axis.start_ns)
		return tk_error_usage("end_ms must be past start_ms");
	if (out->within_ns < 0)
		return tk_error_usage("within_ms must not be negative");
	if (out->wing && (out->func == TK_NONE || out->compares))
		return tk_error_usage("'wing' needs 'func', and cannot go with 'before'");
	return NULL;
}

void tk_request_release(struct tk_request *request)
{
	tk_query_release(&request->query);
	tk_query_release(&request->before);
	free(request->sort);
	free(request->search);
	free(request->key);
	free(request->name);
	free(request->filter);
	free(request->view);
	free(request->threads.items);
	free(request->counters.items);
	for (size_t i = 0; i < request->tracks.count; i++)
		free(request->tracks.items[i].items);
	free(request->tracks.items);
	free(request->steps.items);
}

struct tokay_error *tk_request_choice(const char *text, const char *const *choices, uint32_t *out)
{
	TK_AUTO(buffer) struct tk_buffer all = {0};
	for (*out = 0; choices[*out]; ++*out) {
		if (!strcmp(text, choices[*out]))
			return NULL;
		tk_buffer_printf(&all, "%s%s", *out ? ", " : "", choices[*out]);
	}
	return tk_error_usage("'%s' is not one of %s", text, tk_buffer_string(&all));
}

struct tokay_error *tk_request_check_indexes(const tk_indexes *indexes, size_t count,
					     const char *what)
{
	for (size_t i = 0; i < indexes->count; i++)
		if (indexes->items[i] >= count)
			return tk_error_usage("there is no %s %u", what, indexes->items[i]);
	if (indexes->count > count)
		return tk_error_usage("the list is over the limit of one entry for each %s", what);
	return NULL;
}
