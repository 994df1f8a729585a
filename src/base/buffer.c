// A growing run of bytes, which can drain into a sink.
#include "base/buffer.h"

#include <stdio.h>

#include "base/alloc.h"

enum {
	SINK_BATCH_BYTES = 64 * 1024,
	LONGEST_LEB_BYTES = 10,
};

void tk_buffer_release(struct tk_buffer *buffer)
{
	free(buffer->data);
	tk_error_destroy(buffer->sink_error);
	*buffer = (struct tk_buffer){0};
}

static void drain(struct tk_buffer *buffer)
{
	if (buffer->size && !buffer->sink_error)
		buffer->sink_error = buffer->sink(buffer->sink_context, buffer->data, buffer->size);
	buffer->size = 0;
}

void tk_buffer_make_room(struct tk_buffer *buffer, size_t size)
{
	if (buffer->sink) {
		drain(buffer);
		size = TK_MAX(size, (size_t)SINK_BATCH_BYTES);
	}
	if (size >= SIZE_MAX - buffer->size)
		tk_out_of_memory();
	size_t needed = buffer->size + size + 1;
	if (needed <= buffer->capacity)
		return;
	buffer->capacity = tk_next_capacity(buffer->capacity, needed);
	TK_RESIZE(buffer->data, buffer->capacity);
}

void tk_buffer_printf(struct tk_buffer *buffer, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list args;
		va_start(args, format);
		int length = vsnprintf(tk_buffer_reserve(buffer, room), room + 1, format, args);
		va_end(args);
		if (length < 0)
			tk_out_of_memory();
		if ((size_t)length <= room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length;
	}
}

void tk_buffer_uleb(struct tk_buffer *buffer, uint64_t value)
{
	uint8_t *at = (uint8_t *)tk_buffer_reserve(buffer, LONGEST_LEB_BYTES);
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		at[size++] = (uint8_t)(value | 0x80);
	at[size++] = (uint8_t)value;
	buffer->size += size;
}

void tk_buffer_sleb(struct tk_buffer *buffer, int64_t value)
{
	uint8_t *at = (uint8_t *)tk_buffer_reserve(buffer, LONGEST_LEB_BYTES);
	size_t size = 0;
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		at[size++] = (uint8_t)(value | 0x80);
	at[size++] = (uint8_t)(value & 0x7f);
	buffer->size += size;
}

const char *tk_buffer_string(struct tk_buffer *buffer)
{
	*tk_buffer_reserve(buffer, 0) = 0;
	return buffer->data;
}

struct tokay_error *tk_buffer_flush(struct tk_buffer *buffer)
{
	if (buffer->sink)
		drain(buffer);
	return TK_TAKE(buffer->sink_error);
}
