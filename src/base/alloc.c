// Allocation that cannot fail.
#include "base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*last_resort)(void);

void tk_on_out_of_memory(void (*handler)(void))
{
	last_resort = handler;
}

void tk_out_of_memory(void)
{
	if (last_resort)
		last_resort();
	fputs("tokay: out of memory\n", stderr);
	_Exit(1);
}

void *tk_alloc(size_t count, size_t item_size)
{
	void *items = calloc(count ? count : 1, item_size ? item_size : 1);
	if (!items)
		tk_out_of_memory();
	return items;
}

void *tk_realloc(void *items, size_t count, size_t item_size)
{
	size_t size;
	if (__builtin_mul_overflow(count, item_size, &size))
		tk_out_of_memory();
	void *moved = realloc(items, size ? size : 1);
	if (!moved)
		tk_out_of_memory();
	return moved;
}

char *tk_strndup(const char *text, size_t length)
{
	char *copy = tk_realloc(NULL, length + 1, 1);
	if (length)
		memcpy(copy, text, length);
	copy[length] = 0;
	return copy;
}

char *tk_strdup(const char *text)
{
	return tk_strndup(text, strlen(text));
}

char *tk_vformat(const char *format, va_list args)
{
	char *text;
	if (vasprintf(&text, format, args) < 0)
		tk_out_of_memory();
	return text;
}

char *tk_format(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = tk_vformat(format, args);
	va_end(args);
	return text;
}

size_t tk_next_capacity(size_t capacity, size_t needed)
{
	size_t doubled = capacity > SIZE_MAX / 2 ? SIZE_MAX : TK_MAX(capacity * 2, (size_t)8);
	return TK_MAX(doubled, needed);
}
