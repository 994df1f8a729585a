// The one table of libc functions that the agent stands in for, in order to record more. A program
// that gets past one is not harmed: safety rests on syscalls/interceptors.h.
//
//	TK_HOOK(int, chdir, (const char *path))
//	{
//		return TK_REAL(chdir)(path);
//	}
//
// Each hook is exported under the function's name, which serves when the agent is preloaded, and is
// a row of the table, from which an agent that is loaded late can patch the program's GOTs.
// A hook keeps errno as the real function leaves it, and may be called in a child of vfork.
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct tk_hook {
	const char *name;
	void *replacement;
	void *real;
	bool skips_own_library; // See tk_redirect_everywhere().
};

extern struct tk_hook tk_first_hook[] __asm__("__start_tk_hooks")
	__attribute__((visibility("hidden")));
extern struct tk_hook tk_end_hook[] __asm__("__stop_tk_hooks")
	__attribute__((visibility("hidden")));

#define TK_HOOK(type, name, parameters)                                                        \
	static type hook_##name parameters;                                                    \
	static struct tk_hook row_##name                                                       \
		__attribute__((used, section("tk_hooks"), aligned(8))) = {#name, hook_##name}; \
	extern type export_##name parameters __asm__(#name)                                    \
		__attribute__((alias("hook_" #name), visibility("default")));                  \
	static type hook_##name parameters

// The same for a function that is to be hooked only for callers that ask for one of two versions of
// it, which agent.map lists. Neither dlsym nor a caller that asks for no version finds this hook.
#define TK_HOOK_VERSIONS(type, name, version, other_version, parameters)                       \
	static type hook_##name parameters;                                                    \
	static struct tk_hook row_##name                                                       \
		__attribute__((used, section("tk_hooks"), aligned(8))) = {#name, hook_##name}; \
	__attribute__((alias("hook_" #name), visibility("default")))                           \
	type tk_first_##name parameters,                                                       \
		tk_other_##name parameters;                                                    \
	__asm__(".symver tk_first_" #name ", " #name "@" version "\n"                          \
		".symver tk_other_" #name ", " #name "@" other_version);                       \
	static type hook_##name parameters

// The function that the hook stands in for. For use after the hook, in its file.
#define TK_REAL(name) ((__typeof__(&hook_##name))tk_hook_real(&row_##name))

// Looks up every real function now, since that takes the loader's lock. Before glibc 2.34, those of
// pthreads may be missing until the program loads their library.
void tk_hooks_resolve(void);
void *tk_hook_resolve(struct tk_hook *hook);

TK_INLINE void *tk_hook_real(struct tk_hook *hook)
{
	return TK_LIKELY(hook->real) ? hook->real : tk_hook_resolve(hook);
}
