// Recognises a library that is written in Go.
#pragma once

#include <stdbool.h>

// Whether the code at `address` belongs to one. It takes no lock and allocates nothing.
bool tk_is_go_library(void *address);
