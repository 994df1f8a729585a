// Untrusted names stay text, and numbers read back as they were.
#include <locale.h>
#include <math.h>
#include <wchar.h>

#include "../check.h"
#include "base/hash.h"
#include "base/text.h"

#define assert_puts(put, value, expected)                              \
	do {                                                           \
		TK_AUTO(buffer) struct tk_buffer out = {0};            \
		put(&out, value);                                      \
		assert_string_equal(tk_buffer_string(&out), expected); \
	} while (0)

#define REPLACED "\xef\xbf\xbd"

static void v4_json_strings_are_safe_in_a_script(void **state)
{
	assert_puts(tk_put_json_string, "", "\"\"");
	assert_puts(tk_put_json_string, "vector<T> é", "\"vector<T> é\"");
	assert_puts(tk_put_json_string, "\"\\\n", "\"\\\"\\\\\\u000a\"");
	assert_puts(tk_put_json_string, "</script><!--", "\"\\u003c/script>\\u003c!--\"");
	assert_puts(tk_put_json_string, "\xe2\x80\xa8\xff", "\"\\u2028" REPLACED "\"");
}

static void v4_xml_text_has_no_markup_or_forbidden_character(void **state)
{
	assert_puts(tk_put_xml_text, "<a b=\"&'\">", "&#60;a b=&#34;&#38;&#39;&#34;&#62;");
	assert_puts(tk_put_xml_text, "\x01\xef\xbf\xbf", "\\x01" REPLACED);
}

static void v4_terminal_text_has_no_escape(void **state)
{
	assert_puts(tk_put_terminal_text, "\033[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f");
	assert_puts(tk_put_terminal_text, "\xc2\x9b\x9b", "\\x9b" REPLACED);
	assert_puts(tk_put_terminal_text, "\xe2\x80\xae\xe2\x80\xac", "\\u202e\\u202c");
	assert_puts(tk_put_terminal_text, "größe 関数 🦎", "größe 関数 🦎");
}

static void every_character_is_coded_as_libc_codes_it(void **state)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	TK_AUTO(buffer) struct tk_buffer out = {0};
	for (uint32_t c = 1; c <= 0x10ffff; c = c == 0xd7ff ? 0xe000 : c + 1) {
		char expected[8];
		size_t length = wcrtomb(expected, (wchar_t)c, NULL);
		out.size = 0;
		tk_put_utf8(&out, c);
		assert_int_equal(out.size, length);
		assert_memory_equal(out.data, expected, length);

		const char *at = expected;
		assert_int_equal(tk_utf8_next(&at, expected + length), c);
		assert_ptr_equal(at, expected + length);
	}
}

static void bad_utf8_is_replaced_and_hides_nothing(void **state)
{
	assert_puts(tk_put_terminal_text, "\xc0\xaf", REPLACED REPLACED);              // Overlong.
	assert_puts(tk_put_terminal_text, "\xed\xa0\x80", REPLACED REPLACED REPLACED); // Surrogate.
	assert_puts(tk_put_terminal_text, "\xf4\x90\x80\x80", REPLACED REPLACED REPLACED REPLACED);
	assert_puts(tk_put_terminal_text, "x\xe2\x82", "x" REPLACED REPLACED);
	assert_puts(tk_put_json_string, "\xe2\"x", "\"" REPLACED "\\\"x\"");
}

static void numbers_are_short_and_valid_json(void **state)
{
	assert_puts(tk_put_integer, INT64_MIN, "-9223372036854775808");
	assert_puts(tk_put_integer, INT64_MAX, "9223372036854775807");
	assert_puts(tk_put_number, 1e15, "1000000000000000");
	assert_puts(tk_put_number, 0.1, "0.1");
	assert_puts(tk_put_number, 0.1 + 0.2, "0.30000000000000004");
	assert_puts(tk_put_number, -0.0, "0");
	assert_puts(tk_put_number, NAN, "0");
	assert_puts(tk_put_number, -INFINITY, "0");
}

static void any_finite_number_reads_back(void **state)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	for (uint64_t seed = 1; seed < 5000; seed++) {
		uint64_t bits = tk_hash_u64(seed);
		double value;
		memcpy(&value, &bits, sizeof value);
		out.size = 0;
		tk_put_number(&out, value);
		if (isfinite(value) && strtod(tk_buffer_string(&out), NULL) != value)
			fail_msg("%a was written as %s", value, tk_buffer_string(&out));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(v4_json_strings_are_safe_in_a_script),
		cmocka_unit_test(v4_xml_text_has_no_markup_or_forbidden_character),
		cmocka_unit_test(v4_terminal_text_has_no_escape),
		cmocka_unit_test(every_character_is_coded_as_libc_codes_it),
		cmocka_unit_test(bad_utf8_is_replaced_and_hides_nothing),
		cmocka_unit_test(numbers_are_short_and_valid_json),
		cmocka_unit_test(any_finite_number_reads_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
