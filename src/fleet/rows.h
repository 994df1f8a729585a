// Rows in ClickHouse's RowBinary format, their hashes, and text in SQL.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

TK_INLINE void tk_row_u32(struct tk_buffer *out, uint32_t value)
{
	tk_buffer_put(out, &value, sizeof value);
}

TK_INLINE void tk_row_u64(struct tk_buffer *out, uint64_t value)
{
	tk_buffer_put(out, &value, sizeof value);
}

TK_INLINE void tk_row_f64(struct tk_buffer *out, double value)
{
	tk_buffer_put(out, &value, sizeof value);
}

void tk_row_text(struct tk_buffer *out, const char *text);

// Reads a String into the profile's table.
tk_string_id tk_row_take_text(struct tk_cursor *in, struct tk_profile *profile);

// The length of an Array, which is never more than the bytes that are left.
size_t tk_row_take_length(struct tk_cursor *in);

// Stored, so it never changes. It is never 0, which stands for "none".
uint64_t tk_content_hash(const void *data, size_t size);

// A quoted literal, in which nothing but letters and digits stands for itself.
void tk_put_sql_text(struct tk_buffer *out, const char *text);
