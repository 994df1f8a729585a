// Puts a thread's Python frames among its native ones. These are tk_runtime_kind's functions.
#pragma once

#include "runtimes/python/python.h"

bool tk_python_walk_start(struct tk_runtime_walk *part);
bool tk_python_walk_next(struct tk_runtime_walk *part);
