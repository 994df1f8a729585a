// Lists of the labels of coroutines that are not running.
#pragma once

#include "wire/labels.h"

struct tk_parked_label {
	struct tk_parked_label *next;
	struct tk_label label;
};

// `spare` is the calling thread's list of unused nodes. NULL if there is no memory.
struct tk_parked_label *tk_parked_label_create(struct tk_parked_label **spare);

// Takes a list, which may be empty.
void tk_parked_labels_free(struct tk_parked_label *list);
