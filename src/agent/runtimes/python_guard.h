// Keeps Python's trampolines from overflowing the C stack. Call these with the GIL held.
//
// Python calls a Python function without using the C stack, unless trampolines are on. A program
// that recurses deeply would then fail, so below a certain depth it runs without them.
#pragma once

#include <stdbool.h>

// Whether this Python has all that the guard needs.
bool tk_python_guard_load(void);

// Trampolines have just been seen to be on.
void tk_python_guard_raise(void);
// They are gone.
void tk_python_guard_end(void);
// Python must find them as it left them.
void tk_python_guard_lower(void);
