// What the walk knows of the interpreter's machine code.
#pragma once

#include "runtimes/python/python.h"

// Where glibc keeps a thread's id, from its pthread_t.
#ifdef __x86_64__
#define TK_PTHREAD_TID_OFFSET 0x2d0
#else
#define TK_PTHREAD_TID_OFFSET 0xd0
#endif

// An address in the part of the interpreter's function that GCC has moved away, or 0.
uint64_t tk_python_find_cold_address(const struct tk_python_reader *reader);

// With `-X perf`, the interpreter is called through generated code that has no unwind table. If
// the walk's next frame is such a trampoline, this passes over it.
void tk_python_skip_trampoline(const struct tk_python_reader *reader, struct tk_walk *walk);
