// Finds the source of a JVM class, which a profile knows only by its package and its file's name,
// as "com/shop/Cart.java". It may lie at any depth under a folder of sources.
#pragma once

#include "code/source.h"

// The JVM source files under some folders. Zeroed, it has yet to be filled.
struct tk_source_tree {
	bool is_listed;
	TK_ARRAY(char *) paths;
};

void tk_source_tree_release(struct tk_source_tree *tree);

bool tk_is_packaged_source(const char *path);

// Reads the file of that name that declares that package. With no `source_dirs`, and unless
// `confined`, it looks under the working directory. Use one `tree` with the same options only.
bool tk_packaged_source_read(struct tk_source_tree *tree, const char *path,
			     const struct tk_source_options *options, struct tk_source_file *out);
