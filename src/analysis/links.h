// A result's rows seen from the roots down: the total of each, and lists of their children.
#pragma once

#include "analysis/result.h"

// A list's entries are numbers plus one, so that 0 ends it. The numbers of rows come first, and
// those of the result's leaves after them: a leaf is a child of its row.
struct tk_link {
	double total;
	uint32_t first_child;
	uint32_t next;
};

struct tk_links {
	struct tk_link *rows; // Only those that the lists lead to may be read.
	uint32_t *next_of_leaf;
	uint32_t first_root;
};

struct tk_links tk_links_make(const struct tk_result *result);
// TK_AUTO(links) calls it.
void tk_links_release(struct tk_links *links);
#define tk_auto_links tk_links_release
