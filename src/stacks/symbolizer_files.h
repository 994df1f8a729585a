// The symbolizer's hold on each library's file and debug information, within fixed limits, since a
// build can run thousands of different programs.
//
// One thread adds libraries, and one other uses them.
#pragma once

#include "process/binary_file.h"
#include "symbols/binary.h"

// `search` must outlive the result.
struct tk_symbolizer_files *tk_symbolizer_files_create(struct tk_symbol_search *search);
void tk_symbolizer_files_destroy(struct tk_symbolizer_files *files);

// `file` may be NULL, and stays the caller's.
void tk_symbolizer_files_add(struct tk_symbolizer_files *files, uint32_t library, const char *path,
			     const char *build_id, struct tk_binary_file *file);

// Makes its number free. Only the thread that uses libraries may call it.
void tk_symbolizer_files_remove(struct tk_symbolizer_files *files, uint32_t library);

// The library's binary as it was when it was added, or NULL. It lasts until the next call.
// If descriptors are short, it sets `*put_off` and waits to be asked again, unless that is NULL.
struct tk_binary *tk_symbolizer_files_open(struct tk_symbolizer_files *files, uint32_t library,
					   bool *put_off);
