// Finds the functions that a user names, and names functions so that they are found again.
#include "analysis/selector.h"

#include "analysis/candidates.h"
#include "analysis/short_name.h"
#include "base/regex.h"
#include "base/text.h"

struct search {
	const struct tk_profile *profile;
	const bool *made;
	uint32_t count;
	bool *found;
	int64_t *steps;
};

// The next function from `function` on that may be selected.
static uint32_t eligible(const struct search *search, uint32_t function)
{
	while (function >= search->profile->funcs.rows.count && function < search->count &&
	       !(search->made && search->made[function]))
		function++;
	return function;
}

#define FOR_EACH_FUNCTION(id, search)                                   \
	for (uint32_t id = eligible(search, 0); (id) < (search)->count; \
	     (id) = eligible(search, (id) + 1))

// What follows `path`, or its last components, at the start of `where`; otherwise NULL.
static const char *after_path(const char *where, const char *path)
{
	while (*path) {
		size_t length = strlen(path);
		if (!strncmp(where, path, length) && (!where[length] || where[length] == ':'))
			return where + length;
		path += strcspn(path, "/");
		path += *path == '/';
	}
	return NULL;
}

static bool is_at(const struct tk_profile *profile, const struct tk_function *function,
		  const char *where)
{
	if (function->library.i != TK_NONE) {
		const struct tk_library *library = tk_library(profile, function->library);
		const char *rest = after_path(where, function->library_name);
		rest = rest ? rest : after_path(where, tk_string(profile, library->path));
		if (rest && !*rest)
			return true;
	}
	const char *rest = after_path(where, function->file);
	const uint32_t position[] = {function->line, function->column};
	for (size_t i = 0; i < TK_COUNT(position) && rest && *rest == ':'; i++) {
		char *end;
		rest = strtoul(rest + 1, &end, 10) == position[i] ? end : NULL;
	}
	return rest && !*rest;
}

// Whether `text` is `name`, or `name` and where the function is.
static bool fits(const struct tk_profile *profile, const struct tk_function *function,
		 const char *name, const char *text)
{
	if (*name != *text && *name)
		return false;
	size_t length = strlen(name);
	return !strncmp(text, name, length) &&
	       (!text[length] ||
		(text[length] == '@' && is_at(profile, function, text + length + 1)));
}

// Whether `text` is the function's exact name, alone or with its library or file after an @.
static bool answers_to(const struct tk_profile *profile, uint32_t function, const char *text)
{
	struct tk_function described = tk_function(profile, function);
	return fits(profile, &described, described.name, text);
}

static bool find_exact(struct search *search, const char *text)
{
	bool any = false;
	const struct tk_profile *profile = search->profile;
	tk_string_id name;
	if (!tk_strings_find(&profile->strings, text, &name))
		name.i = TK_NONE;
	FOR_EACH_FUNCTION(id, search)
	any |= search->found[id] = id < profile->funcs.rows.count
					   ? profile->funcs.rows.items[id].name.i == name.i
					   : !strcmp(tk_function(profile, id).name, text);
	if (any || !strchr(text, '@'))
		return any;
	FOR_EACH_FUNCTION(id, search)
	any |= search->found[id] = answers_to(search->profile, id, text);
	return any;
}

// Whether `text` fits the last parts of a qualified name: "Lexer::scan" or "scan" for
// "ns::Lexer::scan", and likewise after the dots and slashes of Java, Python and Go.
static bool fits_end(const struct tk_profile *profile, const struct tk_function *function,
		     const char *name, const char *text)
{
	for (const char *at = name; (at = strpbrk(at, ":./")) && *++at;)
		if (*at != ':' && fits(profile, function, at, text))
			return true;
	return false;
}

// The ways to leave parts of a name out, in the order in which they are tried.
static const struct abbreviation {
	enum tk_shortening how;
	bool without_scopes;
} abbreviations[] = {
	{TK_WITHOUT_ARGUMENTS},
	{TK_WITHOUT_TEMPLATES},
	{TK_WITHOUT_ARGUMENTS, true},
	{TK_WITHOUT_TEMPLATES, true},
};

static bool abbreviates(const struct tk_profile *profile, const struct tk_function *function,
			struct abbreviation way, const char *text, struct tk_buffer *scratch)
{
	const char *name = function->name;
	if (strpbrk(name, "(<["))
		name = tk_short_name(scratch, name, way.how);
	if (way.without_scopes)
		return !(function->flags & TK_FUNC_UNNAMED) &&
		       fits_end(profile, function, name, text);
	return name != function->name && fits(profile, function, name, text);
}

static struct tokay_error *find_shortened(struct search *search, const char *text,
					  struct abbreviation way, bool *any)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	TK_AUTO(candidates) struct tk_candidates names = {0};
	bool several = false;
	FOR_EACH_FUNCTION(id, search)
	{
		struct tk_function function = tk_function(search->profile, id);
		if (!abbreviates(search->profile, &function, way, text, &scratch))
			continue;
		several |= *any && strcmp(names.names.items[0].name, function.name) != 0;
		*any = search->found[id] = true;
		tk_candidates_add(&names, function.name);
	}
	if (several)
		return tk_error_usage(
			"'%s' fits several functions; name one in full, or all with a "
			"/regex/: %s",
			text, tk_candidates_list(&names));
	return NULL;
}

static bool is_regex(const char *text)
{
	size_t length = strlen(text);
	return length > 2 && text[0] == '/' && text[length - 1] == '/';
}

static struct tokay_error *find_by_regex(struct search *search, const char *text, bool *any)
{
	TK_AUTO(free) char *pattern = tk_strndup(text + 1, strlen(text) - 2);
	TK_AUTO(regex) struct tk_regex *regex = NULL;
	TK_TRY(tk_error_within(tk_regex_create(pattern, TK_REGEX_POSIX, &regex),
			       "%.200s is not a regular expression that tokay takes", text));
	tk_regex_share_steps(regex, search->steps);
	FOR_EACH_FUNCTION(id, search)
	{
		const char *name = tk_function(search->profile, id).name;
		TK_TRY(tk_error_within(tk_regex_matches(regex, name, &search->found[id]), "%.200s",
				       text));
		*any |= search->found[id];
	}
	return NULL;
}

static struct tokay_error *explain_absence(const struct search *search, const char *text)
{
	// Names that are spelt like a pattern are no help, and take seconds to find among many.
	if (is_regex(text))
		return tk_error_usage("the profile has no function that matches %.200s", text);
	TK_AUTO(candidates) struct tk_candidates names = {0};
	TK_AUTO(candidates) struct tk_candidates places = {0};
	FOR_EACH_FUNCTION(id, search)
	{
		struct tk_function function = tk_function(search->profile, id);
		tk_candidates_add(&names, function.name);
		size_t length = strlen(function.name);
		if (!strncmp(text, function.name, length) && text[length] == '@') {
			tk_candidates_add(&places, function.library_name);
			tk_candidates_add(&places, function.file);
		}
	}
	if (places.names.count)
		return tk_error_usage("the profile has no function '%s'; that name is in %s", text,
				      tk_candidates_list(&places));
	return tk_error_usage("the profile has no function '%s'; %s", text,
			      tk_candidates_near(&names, text));
}

struct tokay_error *tk_select_among(const struct tk_profile *profile, const bool *made,
				    const char *text, int64_t *steps, bool *absent, bool **out)
{
	uint32_t count = tk_function_count(profile);
	TK_AUTO(free) bool *found = TK_NEW(bool, count);
	struct search search = {profile, made, count, found, steps};
	*absent = false;

	bool any = find_exact(&search, text);
	for (size_t i = 0; i < TK_COUNT(abbreviations) && !any && !is_regex(text); i++)
		TK_TRY(find_shortened(&search, text, abbreviations[i], &any));
	if (!any && is_regex(text))
		TK_TRY(find_by_regex(&search, text, &any));
	*absent = !any;
	if (!any)
		return explain_absence(&search, text);
	*out = TK_TAKE(found);
	return NULL;
}

struct tokay_error *tk_select_functions(const struct tk_profile *profile, const char *text,
					bool **out)
{
	bool absent;
	return tk_select_among(profile, NULL, text, &(int64_t){0}, &absent, out);
}

static size_t count_selected(const struct tk_profile *profile, tk_string_id name, const char *text)
{
	size_t count = 0;
	for (uint32_t id = 0; id < profile->funcs.rows.count; id++)
		count += profile->funcs.rows.items[id].name.i == name.i &&
			 answers_to(profile, id, text);
	return count;
}

void tk_put_selector(struct tk_buffer *out, const struct tk_profile *profile, uint32_t function)
{
	struct tk_function f = tk_function(profile, function);
	tk_string_id name = f.kind == TK_FUNCTION_REAL ? profile->funcs.rows.items[function].name
						       : (tk_string_id){TK_NONE};
	size_t fewest = name.i == TK_NONE ? 1 : count_selected(profile, name, f.name);
	if (fewest == 1) {
		tk_buffer_text(out, f.name);
		return;
	}
	const char *base = tk_base_name(f.file);
	char *texts[] = {
		tk_strdup(f.name),
		tk_format("%s@%s", f.name, tk_base_name(f.library_name)),
		tk_format("%s@%s", f.name, f.library_name),
		tk_format("%s@%s", f.name, base),
		tk_format("%s@%s:%u", f.name, base, f.line),
		tk_format("%s@%s:%u:%u", f.name, base, f.line, f.column),
		tk_format("%s@%s:%u:%u", f.name, f.file, f.line, f.column),
	};
	size_t best = 0;
	for (size_t i = 1; i < TK_COUNT(texts) && fewest > 1; i++) {
		size_t count = count_selected(profile, name, texts[i]);
		if (count < fewest && answers_to(profile, function, texts[i])) {
			fewest = count;
			best = i;
		}
	}
	tk_buffer_text(out, texts[best]);
	for (size_t i = 0; i < TK_COUNT(texts); i++)
		free(texts[i]);
}

// Whether no other function could have that short name. Most names are ruled out by a search for
// its last part, which is far quicker than shortening them.
static bool is_only_one_shortened_to(const struct tk_profile *profile, uint32_t function,
				     const char *text)
{
	const char *last_part = strrchr(text, ':') ? strrchr(text, ':') + 1 : text;
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	for (uint32_t id = 0; id < profile->funcs.rows.count; id++) {
		const char *name = tk_string(profile, profile->funcs.rows.items[id].name);
		if (id != function && strstr(name, last_part) &&
		    !strcmp(tk_short_name(&scratch, name, TK_WITHOUT_TEMPLATES), text))
			return false;
	}
	return true;
}

void tk_put_short_selector(struct tk_buffer *out, const struct tk_profile *profile,
			   uint32_t function)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	const char *name = tk_function(profile, function).name;
	const char *text = tk_short_name(&scratch, name, TK_WITHOUT_TEMPLATES);
	if (*text && strcmp(text, name) != 0 && is_only_one_shortened_to(profile, function, text))
		tk_buffer_text(out, text);
	else
		tk_put_selector(out, profile, function);
}

void tk_put_path_name(struct tk_buffer *out, const char *name)
{
	for (; *name; name++) {
		if (*name == ';' || *name == '\\')
			tk_buffer_byte(out, '\\');
		tk_buffer_byte(out, (uint8_t)*name);
	}
}

void tk_put_path(struct tk_buffer *out, const struct tk_profile *profile, const uint32_t *functions,
		 size_t count)
{
	TK_AUTO(buffer) struct tk_buffer step = {0};
	const char *separator = "";
	for (size_t i = 0; i < count; i++) {
		if (functions[i] >= tk_function_id(profile, TK_FUNCTION_THREAD, 0))
			continue;
		tk_buffer_text(out, separator);
		separator = ";";
		step.size = 0;
		tk_put_selector(&step, profile, functions[i]);
		tk_put_path_name(out, tk_buffer_string(&step));
	}
}
