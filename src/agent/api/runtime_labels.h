// The labels that a managed runtime pushes, which are kept apart from libtokay's.
#pragma once

#include <stdint.h>

// A runtime's labels for the calling thread. `place` is an address in the frame that holds the
// label, with TK_LABEL_LOOSE if it may outlive that frame. See tk_labels_pop().
void tk_label_push(const char *name, const char *category, const char *text, uint64_t place);
void tk_label_pop(uint64_t place);
