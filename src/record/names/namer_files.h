// The namer's hold on each library's file and debug information, within fixed limits, since a
// build can run thousands of different programs.
//
// One thread adds libraries, and one other uses them.
#pragma once

#include "symbols/binary.h"

// `search` must outlive the result.
struct tk_namer_files *tk_namer_files_create(struct tk_symbol_search *search);
void tk_namer_files_destroy(struct tk_namer_files *files);

// Takes `fd`, which may be -1.
void tk_namer_files_add(struct tk_namer_files *files, uint32_t library, const char *path,
			const char *build_id, int fd);

// Makes its number free. Only the thread that uses libraries may call it.
void tk_namer_files_remove(struct tk_namer_files *files, uint32_t library);

// The library's binary as it was when it was added, or NULL. It lasts until the next call.
struct tk_binary *tk_namer_files_open(struct tk_namer_files *files, uint32_t library);
