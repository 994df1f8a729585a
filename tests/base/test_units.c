// Numbers, times, sizes and words as people type them.
#include "../check.h"
#include "base/nearest.h"
#include "base/units.h"

static int64_t time_ns(const char *text)
{
	int64_t value = -1;
	assert_succeeds(tk_parse_time(text, &value));
	return value;
}

static int64_t size_bytes(const char *text)
{
	int64_t value = -1;
	assert_succeeds(tk_parse_size(text, &value));
	return value;
}

static void times_take_a_unit_and_are_ms_without(void **state)
{
	assert_int_equal(time_ns("0"), 0);
	assert_int_equal(time_ns("16"), 16000000);
	assert_int_equal(time_ns("250us"), 250000);
	assert_int_equal(time_ns("16.7ms"), 16700000);
	assert_int_equal(time_ns(".5s"), 500000000);
	assert_int_equal(time_ns("2 m"), 120000000000);
	assert_int_equal(time_ns("1.5h"), 5400000000000);
	assert_int_equal(time_ns("1e3"), 1000000000);
	assert_int_equal(time_ns("1700000000123.456789"), 1700000000123456789);
}

static void a_wrong_time_is_a_usage_error(void **state)
{
	const char *wrong[] = {"",     "s",   "1x", "1ss",   "nan", "inf",
			       "0x10", "1,5", "-1", "1e30h", "1e"};
	for (size_t i = 0; i < TK_COUNT(wrong); i++) {
		int64_t value = 7;
		TK_AUTO(error) struct tokay_error *err = tk_parse_time(wrong[i], &value);
		assert_true(err && err->usage && strstr(err->message, wrong[i]));
		assert_int_equal(value, 7);
	}
}

static void sizes_are_powers_of_1024(void **state)
{
	assert_int_equal(size_bytes("100"), 100);
	assert_int_equal(size_bytes("100B"), 100);
	assert_int_equal(size_bytes("1.5k"), 1536);
	assert_int_equal(size_bytes("64MB"), 64 << 20);
	assert_int_equal(size_bytes("2 GiB"), INT64_C(2) << 30);
	int64_t value;
	assert_fails(tk_parse_size("9999999T", &value), "'9999999T' is too large");
	assert_fails(tk_parse_size("1Mx", &value),
		     "'1Mx' is not a size: give bytes, or a number with K, M or G");
}

static void numbers_keep_to_their_bounds(void **state)
{
	int64_t whole = 0;
	assert_succeeds(tk_parse_integer("010", 1, 10, &whole));
	assert_int_equal(whole, 10);
	assert_fails(tk_parse_integer("0", 1, 10, &whole), "'0' is too small: the least is 1");
	assert_fails(tk_parse_integer("11", 1, 10, &whole), "'11' is too large: the most is 10");
	assert_fails(tk_parse_integer("1.5", 1, 10, &whole), "'1.5' is not a whole number");
	assert_fails(tk_parse_integer("", 0, 10, &whole), "'' is not a whole number");
	assert_fails(tk_parse_integer("9223372036854775808", 0, INT64_MAX, &whole),
		     "'9223372036854775808' is too large: the most is 9223372036854775807");

	double number = 0;
	assert_succeeds(tk_parse_number("0.1", 0.1, 100, &number));
	assert_true(number == 0.1);
	assert_fails(tk_parse_number("nan", 0, 100, &number), "'nan' is not a number");
	assert_fails(tk_parse_number("1e999", 0, 100, &number),
		     "'1e999' is too large: the most is 100");
}

static const char *nearest_to(const char *typed)
{
	const char *words[] = {"record", "tree", "top", "threads", "invert", "focus", "focus-self"};
	struct tk_nearest nearest = {.typed = typed};
	for (size_t i = 0; i < TK_COUNT(words); i++)
		tk_nearest_offer(&nearest, words[i]);
	return nearest.word ? nearest.word : "(none)";
}

static void only_a_near_word_is_suggested(void **state)
{
	assert_string_equal(nearest_to("recrod"), "record");
	assert_string_equal(nearest_to("tpo"), "top");
	assert_string_equal(nearest_to("TREE"), "tree");
	assert_string_equal(nearest_to("thread"), "threads");
	assert_string_equal(nearest_to("inv"), "invert");
	assert_string_equal(nearest_to("inverted"), "invert");
	assert_string_equal(nearest_to("focus_self"), "focus-self");
	assert_string_equal(nearest_to("banana"), "(none)");
	assert_string_equal(nearest_to("x"), "(none)");
	assert_string_equal(nearest_to(""), "(none)");
}

static void a_wrong_choice_lists_the_right_ones(void **state)
{
	const char *const choices[] = {"self", "total", NULL};
	int choice = -1;
	assert_succeeds(tk_parse_choice("total", choices, &choice));
	assert_int_equal(choice, 1);
	assert_fails(tk_parse_choice("name", choices, &choice), "'name' is not one of self, total");
	assert_fails(tk_parse_choice("totl", choices, &choice),
		     "'totl' is not one of self, total; did you mean 'total'?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_take_a_unit_and_are_ms_without),
		cmocka_unit_test(a_wrong_time_is_a_usage_error),
		cmocka_unit_test(sizes_are_powers_of_1024),
		cmocka_unit_test(numbers_keep_to_their_bounds),
		cmocka_unit_test(only_a_near_word_is_suggested),
		cmocka_unit_test(a_wrong_choice_lists_the_right_ones),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
