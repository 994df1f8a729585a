// What libtokay keeps for the calling thread, and its pointer to the agent's functions.
#pragma once

#include "wire/link.h"

extern struct tk_link tk_link;

// NULL until tk_own_thread() is first called.
extern __thread struct tk_program_thread *tk_own __attribute__((tls_model("initial-exec")));

// NULL if there is no memory. It takes no lock, and calls no allocator.
struct tk_program_thread *tk_own_thread(void);

void tk_threads_prepare(void);
// In a child of fork.
void tk_threads_forget_others(void);

// NULL while the process has no agent.
TK_INLINE const struct tk_agent_calls *tk_agent(void)
{
	return atomic_load_explicit(&tk_link.agent, memory_order_acquire);
}

// Zeroed pages, or NULL. errno is kept.
void *tk_map_pages(size_t bytes);

// The stack pointer of the calling function's caller.
#define TK_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())
