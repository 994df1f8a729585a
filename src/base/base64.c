// Bytes as text, in base64 with padding.
#include "base/base64.h"

void tk_put_base64(struct tk_buffer *out, const void *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint8_t *bytes = data;
	for (size_t at = 0; at < size; at += 3) {
		size_t count = TK_MIN(size - at, (size_t)3);
		uint32_t group = 0;
		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		char text[] = {'=', '=', '=', '='};
		for (size_t i = 0; i <= count; i++)
			text[i] = digits[group >> (18 - 6 * i) & 0x3f];
		tk_buffer_put(out, text, sizeof text);
	}
}
