// Takes the arguments, templates and return type off a C++, Rust, Java or Python name.
#include "analysis/short_name.h"

#include <ctype.h>

#include "base/prefix.h"

static bool is_word(char c)
{
	return (c & 0x80) || isalnum((uint8_t)c) || c == '_';
}

// What follows the bracket that closes the one at `at`, or NULL.
static const char *skip_group(const char *at, char open, char close)
{
	for (size_t depth = 0; *at; at++) {
		if (*at == open)
			depth++;
		else if (*at == close && !(close == '>' && at[-1] == '-') && !--depth)
			return at + 1;
	}
	return NULL;
}

// The length of "operator()", "operator<<" or "operator new" at `at`; otherwise 0.
static size_t operator_length(const char *name, const char *at)
{
	size_t length = strlen("operator");
	if (!tk_starts_with(at, "operator") || (at > name && is_word(at[-1])) ||
	    is_word(at[length]))
		return 0;
	if (tk_starts_with(at + length, "()"))
		return length + 2;
	return length + (at[length] == ' ' ? 1 : strspn(at + length, "<>=-"));
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
	for (size_t i = 0; i < TK_COUNT(qualifiers); i++)
		if (tk_starts_with(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

// Not "(anonymous namespace)::f", "(root)" or Go's "main.(*T).f".
static bool opens_arguments(const char *name, const char *at)
{
	return at > name && at[-1] != ':' && at[-1] != '.' && !tk_starts_with(at, "(anonymous ");
}

static void drop_trailing(struct tk_buffer *out, char c)
{
	while (out->size && out->data[out->size - 1] == c)
		out->size--;
}

// Handles the bracketed group at `at`, and returns what follows it.
static const char *put_group(struct tk_buffer *out, const char *name, const char *at,
			     enum tk_shortening how)
{
	const char *end = skip_group(at, *at, (char)(*at == '(' ? ')' : *at == '<' ? '>' : ']'));
	if (!end) {
		tk_buffer_text(out, at);
		return "";
	}
	if (*at == '(' && opens_arguments(name, at)) {
		drop_trailing(out, ' ');
		return skip_qualifiers(end);
	}
	// Not Rust's "<T as Trait>::f" and "m::<impl T>::f", or Java's "C.<init>".
	bool is_template = *at == '<' && at > name && at[-1] != '.' && (at[-1] != ':' || !*end);
	if (is_template && how == TK_WITHOUT_TEMPLATES) {
		drop_trailing(out, ' ');
		drop_trailing(out, ':');
	} else if (!tk_starts_with(at, "[abi:")) {
		tk_buffer_put(out, at, (size_t)(end - at));
	}
	return end;
}

const char *tk_short_name(struct tk_buffer *scratch, const char *name, enum tk_shortening how)
{
	scratch->size = 0;
	// Only a C++ function template's name shows what it returns.
	const char *template_end = strstr(name, ">(");
	for (const char *at = name; *at;) {
		size_t length = *at == 'o' ? operator_length(name, at) : 0;
		if (length) {
			tk_buffer_put(scratch, at, length);
			at += length;
		} else if (strchr("(<[", *at)) {
			at = put_group(scratch, name, at, how);
		} else if (*at == ' ' && template_end && at < template_end && at[1] != '<') {
			scratch->size = 0;
			at++;
		} else {
			tk_buffer_byte(scratch, (uint8_t)*at++);
		}
	}
	return tk_buffer_string(scratch);
}

void tk_profile_shorten_names(struct tk_profile *profile)
{
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	struct tk_func_table shortened = {0};
	TK_AUTO(free) tk_func_id *new_id = TK_NEW(tk_func_id, profile->funcs.rows.count);
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		struct tk_func func = profile->funcs.rows.items[i];
		const char *name = tk_string(profile, func.name);
		// Brackets in a label are the program's own words.
		if (!(func.flags & (TK_FUNC_LABEL | TK_FUNC_SYNTHETIC)) && strpbrk(name, "(<[") &&
		    *tk_short_name(&scratch, name, TK_WITHOUT_TEMPLATES))
			func.name = tk_intern(profile, scratch.data);
		new_id[i] = tk_funcs_intern(&shortened, func);
		if (i < profile->packages.count)
			profile->packages.items[new_id[i].i] = profile->packages.items[i];
	}
	profile->packages.count = TK_MIN(profile->packages.count, shortened.rows.count);
	for (size_t i = 0; i < profile->frames.rows.count; i++)
		profile->frames.rows.items[i].func = new_id[profile->frames.rows.items[i].func.i];
	tk_index_release(&profile->frames.index);
	tk_index_release(&profile->funcs.index);
	free(profile->funcs.rows.items);
	profile->funcs = shortened;
}
