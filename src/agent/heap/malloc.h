// Hooks on malloc, operator new and the other functions of the process's allocator.
#pragma once

#include <stdbool.h>

// Puts them in force for good. False if the program's own file defines malloc: its calls to that
// pass every hook.
bool tk_malloc_hooks_install(void);
