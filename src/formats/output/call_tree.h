// A profile's default value summed over all threads, for the formats that hold one call tree.
#pragma once

#include "profile/profile.h"

struct tk_call_node {
	double total;
	double self;
	tk_func_id func;
	uint32_t depth; // 0 for a root.
	uint8_t category;
};

// In pre-order, with siblings in order of name. Stacks without samples are left out.
struct tk_call_tree {
	struct tk_call_node *nodes;
	size_t count;
	double total;
};

enum tk_call_identity {
	TK_CALLS_BY_FUNCTION,
	TK_CALLS_BY_NAME,
};

TK_MUST_USE struct tokay_error *tk_call_tree_build(const struct tk_profile *profile,
						   enum tk_call_identity identity,
						   struct tk_call_tree *out);

// TK_AUTO(call_tree) calls it.
void tk_call_tree_release(struct tk_call_tree *tree);
#define tk_auto_call_tree tk_call_tree_release

// An error that names `format` if a sample's default value is negative.
TK_MUST_USE struct tokay_error *tk_refuse_negative(const struct tk_profile *profile,
						   const char *format);
