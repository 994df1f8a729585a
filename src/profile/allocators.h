// Knows allocators by name, so that an allocation's stack can end where the program called one.
#pragma once

#include <stdbool.h>

// Whether it is an entry point of an allocator, as malloc is. The name may be mangled.
bool tk_heap_is_allocator_function(const char *name);
bool tk_heap_is_allocator_library(const char *name);
