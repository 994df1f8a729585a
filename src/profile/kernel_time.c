// Makes and finds the frames that stand for time in the kernel.
#include "profile/kernel_time.h"

#include "base/glob.h"

#define KERNEL_NAME "[kernel]"

tk_frame_id tk_kernel_frame_named(struct tk_profile *profile, const char *name)
{
	tk_string_id path = tk_intern(profile, KERNEL_NAME);
	tk_library_id library = tk_libraries_intern(
		&profile->libraries, (struct tk_library){.name = path, .path = path});
	struct tk_func func = {.name = tk_intern(profile, name ? name : KERNEL_NAME),
			       .library = library,
			       .flags = name ? 0 : TK_FUNC_UNNAMED};
	struct tk_frame frame = tk_frame_of(tk_funcs_intern(&profile->funcs, func));
	frame.library = library;
	return tk_frames_intern(&profile->frames, frame);
}

bool tk_profile_has_fault_frames(const struct tk_profile *profile)
{
	for (size_t i = 0; i < profile->funcs.rows.count; i++)
		if (!strcmp(tk_string(profile, profile->funcs.rows.items[i].name), TK_FAULT_NAME))
			return true;
	return false;
}

static bool is_kernel_library(const char *name)
{
	static const char *const globs[] = {"vmlinux*", "*.ko", "*.ko.*"};
	for (size_t i = 0; i < TK_COUNT(globs); i++)
		if (tk_glob_matches(globs[i], name))
			return true;
	return !strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME) - 1);
}

bool *tk_find_kernel_funcs(const struct tk_profile *profile)
{
	TK_AUTO(free) bool *libraries = TK_NEW(bool, profile->libraries.rows.count);
	for (size_t i = 0; i < profile->libraries.rows.count; i++)
		libraries[i] = is_kernel_library(
			tk_string(profile, profile->libraries.rows.items[i].name));
	TK_AUTO(free) bool *funcs = TK_NEW(bool, profile->funcs.rows.count);
	bool any = false;
	for (size_t i = 0; i < profile->funcs.rows.count; i++) {
		tk_library_id library = profile->funcs.rows.items[i].library;
		any |= funcs[i] = library.i != TK_NONE && libraries[library.i];
	}
	return any ? TK_TAKE(funcs) : NULL;
}
