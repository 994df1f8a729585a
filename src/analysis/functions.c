// Numbers and describes the functions that results speak of.
#include "analysis/functions.h"

#include "base/text.h"
#include "profile/process_labels.h"
#include "profile/wait_labels.h"

static uint32_t count_of(const struct tk_profile *profile, enum tk_function_kind kind)
{
	switch (kind) {
	case TK_FUNCTION_REAL:
	case TK_FUNCTION_NAMESAKES:
		return (uint32_t)profile->funcs.rows.count;
	case TK_FUNCTION_LIBRARY:
	case TK_FUNCTION_LIBRARY_GROUP:
		return (uint32_t)profile->libraries.rows.count;
	case TK_FUNCTION_CATEGORY:
		return (uint32_t)profile->categories.count;
	case TK_FUNCTION_THREAD:
	case TK_FUNCTION_POOL:
		return (uint32_t)profile->threads.count;
	case TK_FUNCTION_PROCESS:
	case TK_FUNCTION_EXECUTABLE:
		return (uint32_t)profile->processes.count;
	case TK_FUNCTION_NO_LIBRARY:
		return TK_NO_LIBRARY_KINDS;
	case TK_FUNCTION_PACKAGE:
		return (uint32_t)profile->packages.count;
	case TK_FUNCTION_NO_OBJECT:
		return TK_NO_OBJECT_KINDS;
	case TK_FUNCTION_WAIT_OBJECT:
		return (uint32_t)profile->wait_objects.count;
	default:
		return TK_STATE_COUNT;
	}
}

uint32_t tk_function_id(const struct tk_profile *profile, enum tk_function_kind kind,
			uint32_t index)
{
	for (enum tk_function_kind before = 0; before < kind; before++)
		index += count_of(profile, before);
	return index;
}

uint32_t tk_function_count(const struct tk_profile *profile)
{
	return tk_function_id(profile, TK_FUNCTION_KINDS, 0);
}

uint32_t tk_wait_function(const struct tk_profile *profile, uint32_t object)
{
	return object == TK_NONE
		       ? tk_function_id(profile, TK_FUNCTION_NO_OBJECT, TK_NO_OBJECT_UNKNOWN)
		       : tk_function_id(profile, TK_FUNCTION_WAIT_OBJECT, object);
}

static const char *name_or(const struct tk_profile *profile, tk_string_id name, const char *other)
{
	return name.i ? tk_string(profile, name) : other;
}

static const char *group_name(const struct tk_profile *profile, enum tk_function_kind kind,
			      uint32_t index)
{
	switch (kind) {
	case TK_FUNCTION_CATEGORY:
		return tk_string(profile, profile->categories.items[index].name);
	case TK_FUNCTION_THREAD:
		return name_or(profile, profile->threads.items[index].name, "(unnamed thread)");
	case TK_FUNCTION_POOL:
		return tk_string(profile, profile->threads.items[index].pool);
	case TK_FUNCTION_PROCESS:
		return *tk_process_label(profile, index) ? tk_process_label(profile, index)
							 : "(unnamed process)";
	case TK_FUNCTION_EXECUTABLE:
		return name_or(profile, profile->processes.items[index].name, "(unnamed process)");
	case TK_FUNCTION_LIBRARY_GROUP:
		return tk_base_name(name_or(profile, profile->libraries.rows.items[index].name,
					    "(unnamed library)"));
	case TK_FUNCTION_NO_LIBRARY:
		return (const char *[]){"(no library)", "(managed code)", "(no stack)"}[index];
	case TK_FUNCTION_PACKAGE:
		return tk_string(profile, profile->packages.items[index]);
	case TK_FUNCTION_NO_OBJECT:
		return (const char *[]){"(unknown object)", "(not waiting)"}[index];
	case TK_FUNCTION_WAIT_OBJECT:
		return *tk_wait_label(profile, index) ? tk_wait_label(profile, index)
						      : "(unnamed object)";
	default:
		return tk_state_names[index];
	}
}

static void describe_func(const struct tk_profile *profile, struct tk_function *out)
{
	const struct tk_func *func = tk_func(profile, (tk_func_id){out->index});
	out->name = tk_string(profile, func->name);
	out->flags = func->flags;
	if (out->kind == TK_FUNCTION_NAMESAKES)
		return;
	out->library = func->library;
	out->file = tk_string(profile, func->file);
	out->line = func->line;
	out->column = func->column;
}

struct tk_function tk_function(const struct tk_profile *profile, uint32_t function)
{
	struct tk_function out = {
		.index = function, .library_name = "", .file = "", .library = TK_NO_LIBRARY};
	while (out.kind < TK_FUNCTION_STATE && out.index >= count_of(profile, out.kind))
		out.index -= count_of(profile, out.kind++);

	if (out.kind <= TK_FUNCTION_NAMESAKES) {
		describe_func(profile, &out);
	} else if (out.kind == TK_FUNCTION_LIBRARY) {
		out.library.i = out.index;
		out.name = tk_string(profile, tk_library(profile, out.library)->name);
		out.flags = tk_library(profile, out.library)->managed ? TK_FUNC_MANAGED : 0;
	} else {
		out.name = group_name(profile, out.kind, out.index);
		out.flags = TK_FUNC_SYNTHETIC | TK_FUNC_BOTH;
	}
	if (out.library.i != TK_NONE)
		out.library_name = tk_string(profile, tk_library(profile, out.library)->name);
	return out;
}
