// The stacks that the program has given to makecontext.
//
// Nothing tells when one is freed, so a row lasts until another takes its place. Of the rows that
// hold an address in use, the newest is right.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct tk_parked_label;

struct tk_coroutine {
	uintptr_t low;
	uintptr_t high;
	struct tk_parked_label *_Atomic *parked; // Its labels, while it is not running.
};

// Safe in a handler.
bool tk_coroutine_at(uintptr_t sp, struct tk_coroutine *out);
