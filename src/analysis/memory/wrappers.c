// Recognises a program's wrappers of the allocator, such as xmalloc.
#include "analysis/memory/wrappers.h"

#include "analysis/own_code.h"
#include "analysis/short_name.h"
#include "base/prefix.h"

enum role {
	OTHER,
	NAMELESS,
	NAMED_AS_ALLOCATOR,
	WRAPPER,
};

// Only a name's last part counts, and not its class or its arguments.
static bool is_named_as_allocator(struct tk_buffer *scratch, const char *name)
{
	static const char *const words[] = {"alloc", "memalign", "strdup", "strndup", "memdup"};
	for (size_t i = 0; i < TK_COUNT(words); i++) {
		if (!strcasestr(name, words[i]))
			continue;
		const char *own = tk_short_name(scratch, name, TK_WITHOUT_TEMPLATES);
		if (strcasestr(strrchr(own, ':') ? strrchr(own, ':') : own, words[i]))
			return true;
	}
	return false;
}

// Rust's containers are in the category Runtime only where their files' paths are the usual ones.
static bool is_rust_container(const char *name)
{
	name += *name == '<';
	return tk_starts_with(name, "alloc::") || tk_starts_with(name, "core::") ||
	       tk_starts_with(name, "hashbrown::");
}

static uint8_t *find_roles(const struct tk_profile *profile, const struct tk_rows *rows)
{
	uint8_t *roles = TK_NEW(uint8_t, tk_function_count(profile));
	TK_AUTO(buffer) struct tk_buffer scratch = {0};
	for (size_t id = 0; id < profile->funcs.rows.count; id++) {
		const struct tk_func *func = &profile->funcs.rows.items[id];
		if (func->flags & TK_FUNC_UNNAMED)
			roles[id] = NAMELESS;
		else if (is_rust_container(tk_string(profile, func->name)))
			roles[id] = WRAPPER;
		else if (!func->flags &&
			 is_named_as_allocator(&scratch, tk_string(profile, func->name)))
			roles[id] = NAMED_AS_ALLOCATOR;
	}
	// For each function, the first caller that was seen, plus 1.
	TK_AUTO(free) uint32_t *callers = TK_NEW(uint32_t, tk_function_count(profile));
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t function = rows->function[row], parent = rows->parent[row];
		if (roles[function] != NAMED_AS_ALLOCATOR || parent == TK_NONE)
			continue;
		if (callers[function] && callers[function] != rows->function[parent] + 1)
			roles[function] = WRAPPER;
		callers[function] = rows->function[parent] + 1;
	}
	return roles;
}

uint32_t *tk_find_allocating_rows(const struct tk_profile *profile, const struct tk_rows *rows)
{
	uint32_t *own = tk_find_own_rows(profile, rows, NULL);
	TK_AUTO(free) uint8_t *roles = find_roles(profile, rows);
	TK_AUTO(free) bool *in_wrapper = TK_NEW(bool, rows->count);
	for (uint32_t row = 0; row < rows->count; row++) {
		uint32_t parent = rows->parent[row];
		enum role role = roles[rows->function[row]];
		if (parent == TK_NONE || own[parent] == TK_NONE || own[row] == TK_NONE)
			continue;
		bool is_platform = own[row] != row;
		in_wrapper[row] = role == WRAPPER || (in_wrapper[parent] && (role || is_platform));
		if (in_wrapper[row] || is_platform)
			own[row] = own[parent];
	}
	return own;
}
