// The names of allocators' functions and libraries.
#include "profile/allocators.h"

#include "base/glob.h"
#include "base/macros.h"
#include "base/prefix.h"

// An allocator that is linked into the program may put one of these before its names.
static const char *const prefixes[] = {"_rjem_", "je_", "tc_"};

static const char *const allocator_functions[] = {
	"malloc",         "calloc",        "realloc",       "memalign",
	"posix_memalign", "aligned_alloc", "valloc",        "pvalloc",
	"mallocx",        "rallocx",       "xallocx",       "malloc_default",
	"operator new*",  "_Znw?*",        "_Zna?*",        "newImpl*",
	"_Z*newImplILb*", "tcmalloc::*",   "_ZN8tcmalloc*", "prof_backtrace*",
	"__rust_*alloc*", "__rdl_*alloc*", "__rg_*alloc*",  "__rustc::__r*alloc*",
};

bool tk_heap_is_allocator_function(const char *name)
{
	if (!strcmp(name, "tc_new") || tk_starts_with(name, "tc_new_") ||
	    tk_starts_with(name, "tc_newarray"))
		return true;
	for (size_t i = 0; i < TK_COUNT(prefixes); i++)
		name += tk_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
	for (size_t i = 0; i < TK_COUNT(allocator_functions); i++)
		if (tk_glob_matches(allocator_functions[i], name))
			return true;
	return false;
}

bool tk_heap_is_allocator_library(const char *name)
{
	return tk_starts_with(name, "libjemalloc") || tk_starts_with(name, "libtcmalloc") ||
	       tk_starts_with(name, "vgpreload_");
}
