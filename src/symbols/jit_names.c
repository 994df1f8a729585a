// Reads the names in a perf map:
//
//	py::Parser.parse:/src/parser.py
//	JS:*parse file:///src/parser.mjs:10:5
//	Builtin:ArrayMap
#include "symbols/jit_names.h"

#include <ctype.h>

#include "base/prefix.h"

static void read_python(struct tk_profile *profile, char *name, struct tk_func *func)
{
	char *file = strchrnul(name, ':');
	func->name = tk_strings_intern(&profile->strings, name, (size_t)(file - name));
	func->file = tk_intern(profile, *file ? file + 1 : "");
	func->flags = TK_FUNC_MANAGED;
}

// Cuts ":12" off the end. 0 if it is not there.
static uint32_t cut_number(char *text)
{
	char *colon = strrchr(text, ':');
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;
	*colon = 0;
	return (uint32_t)strtoul(colon + 1, NULL, 10);
}

// The space before the file. Both a name ("get size") and a path may have others.
static char *find_gap(char *text)
{
	for (char *gap = strchr(text, ' '); gap; gap = strchr(gap + 1, ' '))
		if (gap[1] == '/' || tk_after_prefix(gap + 1, "file:") ||
		    tk_after_prefix(gap + 1, "node:"))
			return gap;
	return strrchr(text, ' ');
}

static void decode_url(char *text)
{
	char *out = text;
	for (; *text; text++) {
		bool escaped =
			*text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
		*out++ = (char)(escaped ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
		text += escaped ? 2 : 0;
	}
	*out = 0;
}

// Drops V8's prefix for the compiler tier, such as "*", so that all tiers are one function.
static void read_javascript(struct tk_profile *profile, char *name, struct tk_func *func)
{
	name += strspn(name, "~^+*?'");
	func->column = cut_number(name);
	func->line = cut_number(name);
	if (!func->line) {
		func->line = func->column;
		func->column = 0;
	}
	char *file = func->line ? find_gap(name) : NULL;
	if (file)
		*file++ = 0;
	if (file && tk_after_prefix(file, "file://"))
		decode_url(file = tk_after_prefix(file, "file://"));
	func->name = tk_intern(profile, *name ? name : "(anonymous)");
	func->file = tk_intern(profile, file);
	func->flags = TK_FUNC_MANAGED;
}

static char *after_javascript_tag(char *name)
{
	static const char *const tags[] = {
		"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
	char *rest = NULL;
	for (size_t i = 0; !rest && i < TK_COUNT(tags); i++)
		rest = tk_after_prefix(name, tags[i]);
	return rest;
}

tk_frame_id tk_jit_name_frame(struct tk_profile *profile, const char *original)
{
	TK_AUTO(free) char *name = tk_strdup(original);
	struct tk_func func = {.library = TK_NO_LIBRARY};
	char *rest;
	if ((rest = tk_after_prefix(name, "py::"))) {
		read_python(profile, rest, &func);
	} else if ((rest = after_javascript_tag(name))) {
		read_javascript(profile, rest, &func);
	} else {
		func.name = tk_intern(profile, name);
		func.flags = tk_after_prefix(name, "RegExp") ? TK_FUNC_MANAGED : 0;
	}
	return tk_frames_intern(&profile->frames,
				tk_frame_of(tk_funcs_intern(&profile->funcs, func)));
}
