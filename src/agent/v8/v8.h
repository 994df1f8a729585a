// What the agent does in a process that has V8 from its start. None of it changes what the program
// does, and in any other program it does nothing.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/macros.h"

// Call these two just before main.
// Keeps the set of pages in runtimes/v8/pages.h.
void tk_v8_follow_heap(void);
// Writes a marker for each pause of the garbage collector, in Node.
void tk_v8_mark_collections(void);

#define TK_V8_SYMBOL(name) __asm__(name) __attribute__((weak, visibility("default")))

extern const int tk_v8_major TK_V8_SYMBOL("_ZN2v88internal7Version6major_E");
extern const pthread_key_t tk_v8_isolate_key TK_V8_SYMBOL("_ZN2v88internal7Isolate12isolate_key_E");
extern void *tk_v8_try_get_current(void) TK_V8_SYMBOL("_ZN2v87Isolate13TryGetCurrentEv");

TK_INLINE bool tk_v8_is_known(void)
{
	return &tk_v8_major && tk_v8_major >= 10 && tk_v8_major <= 14 && tk_v8_try_get_current;
}

// The calling thread's isolate, or NULL. V8 10 keeps it under a key that it makes when it starts.
// Asked before that, it would answer with another library's data.
TK_INLINE void *tk_v8_current_isolate(void)
{
	return &tk_v8_isolate_key && !tk_v8_isolate_key ? NULL : tk_v8_try_get_current();
}
