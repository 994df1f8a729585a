// The JSON reader, and above all what it does where a token meets the end of its window.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "formats/input/source.h"
#include "formats/json/tree.h"

static const char document[] =
	"{\"k\\u00e9y\" : [1.5,null,false,true,-2e2,\"x\",[1]] ,\r\n\"rows\":[[12,3.25,null],[]],"
	"\"skipped\":{\"a\":[{\"b\":\"\\\"}\\\\\"}]},\"text\":\"a\\n\\ud83d\\ude00\\ud800\\u0000\\/"
	"\"}";

struct trickle {
	const char *text;
	size_t left;
	size_t step;
};

static size_t read_trickle(struct tk_input *in, char *to, size_t room)
{
	struct trickle *trickle = in->state;
	size_t size = TK_MIN(trickle->step, trickle->left);
	memcpy(to, trickle->text, size);
	trickle->text += size;
	trickle->left -= size;
	return size;
}

// An input that arrives `step` bytes at a time, as from a slow pipe.
static struct tk_input *trickle_of(const char *text, size_t length, size_t step)
{
	static const struct tk_source source = {read_trickle, free};
	struct trickle *trickle = TK_NEW(struct trickle, 1);
	*trickle = (struct trickle){text, length, step};
	return tk_input_create(&source, trickle, NULL);
}

static void expect_key(struct tk_json_reader *json, const char *key)
{
	assert_true(tk_json_key(json));
	assert_true(tk_json_is(json, key));
}

static void reads_the_same_however_the_bytes_arrive(void **state)
{
	for (size_t step = 1; step <= sizeof document; step++) {
		TK_AUTO(input) struct tk_input *in = trickle_of(document, strlen(document), step);
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		double row[8];
		tk_json_read_object(&json);
		expect_key(&json, "kéy");
		assert_int_equal(tk_json_row(&json, row, 8), 7);
		assert_true(row[0] == 1.5 && isnan(row[1]) && row[2] == 0 && row[3] == 1);
		assert_true(row[4] == -200 && isnan(row[5]) && isnan(row[6]));
		expect_key(&json, "rows");
		tk_json_read_array(&json);
		assert_true(tk_json_item(&json));
		assert_int_equal(tk_json_row(&json, row, 2), 2);
		assert_true(row[0] == 12 && row[1] == 3.25);
		assert_true(tk_json_item(&json));
		assert_int_equal(tk_json_row(&json, row, 2), 0);
		assert_false(tk_json_item(&json));
		expect_key(&json, "skipped");
		tk_json_skip(&json);
		expect_key(&json, "text");
		tk_json_read_string(&json);
		assert_true(tk_json_is(&json, "a\n😀\ufffd\ufffd/"));
		assert_false(tk_json_key(&json));
		assert_null(json.error);
		assert_true(tk_json_at_end(&json));
	}
}

static void every_prefix_is_cut_and_not_malformed(void **state)
{
	for (size_t length = 0; length < strlen(document); length++) {
		TK_AUTO(input) struct tk_input *in = trickle_of(document, length, 7);
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		TK_AUTO(arena) struct tk_arena arena = {0};
		tk_json_tree(&json, &arena);
		if (!json.cut)
			fail_msg("length %zu: %s", length,
				 json.error ? json.error->message : "accepted");
	}
}

static void malformed_is_not_cut(void **state)
{
	static const char *const texts[] = {"[1 2]", "[,]",       "{\"a\" 1}", "{a:1}",
					    "[nul]", "[1.]",      "[-]",       "[1e]",
					    "[1-2]", "[\"\\q\"]", "[0x1]",     "[1}"};
	for (size_t i = 0; i < TK_COUNT(texts); i++) {
		TK_AUTO(input) struct tk_input *in = tk_input_over(texts[i], strlen(texts[i]));
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		TK_AUTO(arena) struct tk_arena arena = {0};
		tk_json_tree(&json, &arena);
		if (!json.error || json.cut)
			fail_msg("%s", texts[i]);
	}
}

static void numbers_are_rounded_as_strtod_does(void **state)
{
	unsigned short seed[3] = {1, 2, 3};
	for (int i = 0; i < 20000; i++) {
		char text[64];
		double number = erand48(seed) * pow(10, i % 23 - 3);
		snprintf(text, sizeof text, i % 5 ? "[%.*f]" : "[%.*e]", i % 19,
			 i % 7 ? number : -number);
		TK_AUTO(input) struct tk_input *in = trickle_of(text, strlen(text), sizeof text);
		TK_AUTO(json) struct tk_json_reader json = {.in = in};
		if (tk_json_row(&json, &number, 1) != 1 || number != strtod(text + 1, NULL))
			fail_msg("%s gave %.17g", text, number);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_the_same_however_the_bytes_arrive),
		cmocka_unit_test(every_prefix_is_cut_and_not_malformed),
		cmocka_unit_test(malformed_is_not_cut),
		cmocka_unit_test(numbers_are_rounded_as_strtod_does),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
