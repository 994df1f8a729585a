// A result's rows seen from the roots down: the total of each, and lists of their children.
#pragma once

#include "analysis/result.h"

// Each row has a linked list of its children, which are rows and leaves. An entry is a row's number
// plus 1, or the number of rows plus a leaf's index plus 1. An entry of 0 ends the list.
struct tk_row_link {
	double total;
	uint32_t first_child;
	uint32_t next;
};

struct tk_links {
	struct tk_row_link *rows; // Only those that the lists lead to may be read.
	uint32_t *next_of_leaf;
	uint32_t first_root;
};

struct tk_links tk_links_make(const struct tk_result *result);
// TK_AUTO(links) calls it.
void tk_links_release(struct tk_links *links);
#define tk_auto_links tk_links_release
