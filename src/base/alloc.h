// Allocation that cannot fail: without memory, tokay says so and exits with status 1.
//
// Parsers must therefore check a count against the size of their input before they allocate it.
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/macros.h"

#define TK_ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

// `count` zeroed items. Release with free().
TK_ALLOCATOR void *tk_alloc(size_t count, size_t item_size);
// Added items are not zeroed.
TK_ALLOCATOR void *tk_realloc(void *items, size_t count, size_t item_size);
TK_ALLOCATOR char *tk_strdup(const char *text);
TK_ALLOCATOR char *tk_strndup(const char *text, size_t length);
TK_ALLOCATOR char *tk_format(const char *format, ...) TK_PRINTF(1, 2);
TK_ALLOCATOR char *tk_vformat(const char *format, va_list args) TK_PRINTF(1, 0);
_Noreturn void tk_out_of_memory(void);
// The handler is called first, on any thread, and need not return.
void tk_on_out_of_memory(void (*handler)(void));

// A capacity of at least `needed` that keeps growth amortised.
size_t tk_next_capacity(size_t capacity, size_t needed);

#define TK_NEW(type, count) ((type *)tk_alloc(count, sizeof(type)))
#define TK_RESIZE(items, count) ((items) = tk_realloc(items, count, sizeof(__typeof__(*(items)))))

// A growing array. Zeroed, it is empty; release it with free(array.items).
#define TK_ARRAY(type)           \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define TK_RESERVE(array, needed)                                                      \
	do {                                                                           \
		if (TK_UNLIKELY((needed) > (array).capacity)) {                        \
			(array).capacity = tk_next_capacity((array).capacity, needed); \
			TK_RESIZE((array).items, (array).capacity);                    \
		}                                                                      \
	} while (0)

#define TK_PUSH(array, ...)                                         \
	do {                                                        \
		__typeof__(*(array).items) tk_pushed = __VA_ARGS__; \
		TK_RESERVE(array, (array).count + 1);               \
		(array).items[(array).count++] = tk_pushed;         \
	} while (0)

// Frees the items, and leaves the array empty.
#define TK_CLEAR(array)                               \
	do {                                          \
		free((array).items);                  \
		(array).items = NULL;                 \
		(array).count = (array).capacity = 0; \
	} while (0)
