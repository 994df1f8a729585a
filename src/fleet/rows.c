// Rows in ClickHouse's RowBinary format, their hashes, and text in SQL.
#include "fleet/rows.h"

#include <ctype.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void tk_row_text(struct tk_buffer *out, const char *text)
{
	tk_buffer_uleb(out, strlen(text));
	tk_buffer_text(out, text);
}

tk_string_id tk_row_take_text(struct tk_cursor *in, struct tk_profile *profile)
{
	struct tk_cursor text = tk_cursor_take(in, tk_cursor_uleb(in));
	return tk_strings_intern(&profile->strings, (const char *)text.at, tk_cursor_left(&text));
}

size_t tk_row_take_length(struct tk_cursor *in)
{
	uint64_t length = tk_cursor_uleb(in);
	in->failed |= length > tk_cursor_left(in);
	return in->failed ? 0 : length;
}

uint64_t tk_content_hash(const void *data, size_t size)
{
	uint64_t hash = XXH64(data ? data : "", size, 0);
	return hash ? hash : 1;
}

void tk_put_sql_text(struct tk_buffer *out, const char *text)
{
	tk_buffer_byte(out, '\'');
	for (const uint8_t *at = (const uint8_t *)text; *at; at++)
		tk_buffer_printf(out, *at < 128 && isalnum(*at) ? "%c" : "\\x%02X", *at);
	tk_buffer_byte(out, '\'');
}
