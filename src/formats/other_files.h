// Names files that tokay does not read, and says what to do with each.
//
// Each function returns what follows "FILE looks like", or NULL if it does not know the file.
// `head` is the start of the file, and a zero byte follows it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

const char *tk_describe_binary_file(const char *head, size_t size);
const char *tk_describe_text_file(const char *head, size_t size);

// By one of the keys of a JSON file's top level. Unless it sets `certain`, a profile may have that
// key too, and the later keys decide.
const char *tk_describe_json_file(const char *key, size_t length, bool *certain);
