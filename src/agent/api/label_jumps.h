// Keeps labels with their own work across longjmp and swapcontext.
#pragma once

#include <setjmp.h>

struct tk_parked_label;

// Takes a list, which may be empty.
void tk_parked_labels_free(struct tk_parked_label *list);
