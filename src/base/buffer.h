// A growing run of bytes, which can drain into a sink so that large output needs little memory.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"

typedef struct tokay_error *tk_sink_function(void *context, const void *data, size_t size);

// Zeroed, it is empty and keeps all that is put in it.
struct tk_buffer {
	char *data;
	size_t size;
	size_t capacity;

	// With a sink, the contents go there whenever the buffer fills, and at tk_buffer_flush().
	tk_sink_function *sink;
	void *sink_context;
	struct tokay_error *sink_error; // The first failure; later output is discarded.
};

// Frees the contents, and leaves the buffer zeroed. TK_AUTO(buffer) calls it.
void tk_buffer_release(struct tk_buffer *buffer);
#define tk_auto_buffer tk_buffer_release

void tk_buffer_make_room(struct tk_buffer *buffer, size_t size);

// Returns space for `size` more bytes. The caller adds what it uses to `buffer->size`.
TK_INLINE char *tk_buffer_reserve(struct tk_buffer *buffer, size_t size)
{
	if (TK_UNLIKELY(buffer->capacity - buffer->size <= size))
		tk_buffer_make_room(buffer, size);
	return buffer->data + buffer->size;
}

TK_INLINE void tk_buffer_put(struct tk_buffer *buffer, const void *data, size_t size)
{
	if (!size)
		return;
	memcpy(tk_buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

TK_INLINE void tk_buffer_byte(struct tk_buffer *buffer, uint8_t byte)
{
	tk_buffer_put(buffer, &byte, 1);
}

TK_INLINE void tk_buffer_text(struct tk_buffer *buffer, const char *text)
{
	tk_buffer_put(buffer, text, strlen(text));
}

void tk_buffer_printf(struct tk_buffer *buffer, const char *format, ...) TK_PRINTF(2, 3);
void tk_buffer_uleb(struct tk_buffer *buffer, uint64_t value);
void tk_buffer_sleb(struct tk_buffer *buffer, int64_t value);

// The contents as a C string, valid until the buffer next changes.
const char *tk_buffer_string(struct tk_buffer *buffer);

// Sends what is left to the sink, and returns the sink's first failure.
TK_MUST_USE struct tokay_error *tk_buffer_flush(struct tk_buffer *buffer);
