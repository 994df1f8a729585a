// Keeps labels with their own work across longjmp and swapcontext.
#pragma once

#include <setjmp.h>

struct tk_parked_label;

// The calling thread is about to jump there.
void tk_labels_before_longjmp(const struct __jmp_buf_tag *target);

// Takes a list, which may be empty.
void tk_parked_labels_free(struct tk_parked_label *list);
