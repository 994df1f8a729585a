// Compiler attributes and small expressions. Nothing here allocates.
#pragma once

#define TK_INLINE static inline __attribute__((always_inline, unused))
#define TK_PRINTF(format_index, first_index) \
	__attribute__((format(printf, format_index, first_index)))
#define TK_MUST_USE __attribute__((warn_unused_result))
#define TK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Marks code that may run in a signal handler: no lock, allocation or system call. A test reads
// the section and checks what it calls, so its helpers are TK_SIGSAFE or TK_INLINE too.
#define TK_SIGSAFE __attribute__((section("tk_sigsafe")))

#define TK_MIN(a, b)                                       \
	({                                                 \
		__auto_type tk_min_a = (a);                \
		__auto_type tk_min_b = (b);                \
		tk_min_a < tk_min_b ? tk_min_a : tk_min_b; \
	})
#define TK_MAX(a, b)                                       \
	({                                                 \
		__auto_type tk_max_a = (a);                \
		__auto_type tk_max_b = (b);                \
		tk_max_a > tk_max_b ? tk_max_a : tk_max_b; \
	})
