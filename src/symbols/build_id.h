// A build id as profiles hold it.
#pragma once

#include <stddef.h>

// In lower-case hexadecimal. Free it.
char *tk_build_id_text(const void *bytes, size_t size);
