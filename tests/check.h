// cmocka, with the headers that it needs first, and assertions on error values.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define assert_succeeds(call)                                        \
	do {                                                         \
		TK_AUTO(error) struct tokay_error *checked = (call); \
		if (checked)                                         \
			fail_msg("%s: %s", #call, checked->message); \
	} while (0)

#define assert_fails(call, expected)                                                     \
	do {                                                                             \
		TK_AUTO(error) struct tokay_error *checked = (call);                     \
		assert_string_equal(checked ? checked->message : "(success)", expected); \
	} while (0)
