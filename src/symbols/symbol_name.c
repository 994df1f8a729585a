// Judges the names in a symbol table.
#include "symbols/symbol_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/prefix.h"

// Other endings, such as OpenMP's "._omp_fn.0", mark functions with a body of their own.
static bool is_clone_suffix(const char *text)
{
	static const char *const alone[] = {".cold", ".localalias"};
	static const char *const numbered[] = {".part.",   ".isra.", ".constprop.",  ".lto_priv.",
					       ".__uniq.", ".llvm.", ".specialized."};
	for (size_t i = 0; i < TK_COUNT(alone); i++)
		if (tk_starts_with(text, alone[i]) && strchr(".@", text[strlen(alone[i])]))
			return true;
	for (size_t i = 0; i < TK_COUNT(numbered); i++)
		if (tk_starts_with(text, numbered[i]) &&
		    strspn(text + strlen(numbered[i]), "0123456789"))
			return true;
	return false;
}

size_t tk_symbol_stem_length(const char *name)
{
	size_t length = strcspn(name, ".@");
	while (name[length] == '.' && !(length && is_clone_suffix(name + length)))
		length += 1 + strcspn(name + length + 1, ".@");
	return length;
}

uint32_t tk_symbol_private_number(const char *name)
{
	const char *suffix = strstr(name, ".lto_priv.");
	return suffix ? (uint32_t)strtoul(suffix + strlen(".lto_priv."), NULL, 10) + 1 : 0;
}

bool tk_symbol_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static size_t obscurity(const char *name)
{
	// Prefer "__vdso_clock_gettime" to its alias "clock_gettime", or libc's function would seem
	// to call itself.
	if (tk_starts_with(name, "__vdso_"))
		return 0;
	if (tk_starts_with(name, "__GI_"))
		return 100;
	return 1 + strspn(name, "_");
}

bool tk_symbol_is_better_known(const char *a, const char *b)
{
	if (obscurity(a) != obscurity(b))
		return obscurity(a) < obscurity(b);
	size_t a_length = tk_symbol_stem_length(a), b_length = tk_symbol_stem_length(b);
	if (a_length != b_length)
		return a_length < b_length;
	int order = strncasecmp(a, b, a_length);
	return order ? order < 0 : strncmp(a, b, a_length) > 0;
}
