// A build id as profiles hold it.
#include "symbols/build_id.h"

#include <stdint.h>

#include "base/alloc.h"

char *tk_build_id_text(const void *bytes, size_t size)
{
	char *text = TK_NEW(char, 2 * size + 1);
	for (size_t i = 0; i < size; i++) {
		uint8_t byte = ((const uint8_t *)bytes)[i];
		text[2 * i] = "0123456789abcdef"[byte >> 4];
		text[2 * i + 1] = "0123456789abcdef"[byte & 15];
	}
	return text;
}
