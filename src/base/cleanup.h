// Variables that release themselves when their scope ends, so that early returns are safe.
//
//	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
//	*out = TK_TAKE(profile);
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define TK_AUTO(kind) __attribute__((cleanup(tk_auto_##kind)))

// Makes TK_AUTO(kind) call tk_<kind>_destroy on a `type *`.
#define TK_DEFINE_AUTO(kind, type)                                               \
	static inline __attribute__((unused)) void tk_auto_##kind(type **object) \
	{                                                                        \
		tk_##kind##_destroy(*object);                                    \
	}

// Moves a pointer out of a variable.
#define TK_TAKE(pointer)                          \
	({                                        \
		__auto_type tk_taken = (pointer); \
		(pointer) = NULL;                 \
		tk_taken;                         \
	})

static inline __attribute__((unused)) void tk_auto_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline __attribute__((unused)) void tk_auto_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
