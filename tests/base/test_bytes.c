// Buffers write bytes, cursors read them, and errors say where that failed.
#include <errno.h>

#include "../check.h"
#include "base/buffer.h"

static void numbers_are_little_endian(void **state)
{
	struct tk_cursor in = tk_cursor_over("\x01\x02\x03\x04\x05\x06\x07", 7);
	assert_int_equal(tk_cursor_u8(&in), 1);
	assert_int_equal(tk_cursor_u16(&in), 0x0302);
	assert_int_equal(tk_cursor_u32(&in), 0x07060504);
	assert_int_equal(tk_cursor_left(&in), 0);
	assert_false(in.failed);
}

static void a_read_past_the_end_gives_zero_from_then_on(void **state)
{
	struct tk_cursor in = tk_cursor_over("abc", 3);
	assert_int_equal(tk_cursor_u32(&in), 0);
	assert_int_equal(tk_cursor_u8(&in), 0);
	assert_true(in.failed);

	in = tk_cursor_over("abc", 3);
	assert_null(tk_cursor_bytes(&in, UINT64_MAX));
	in = tk_cursor_over(NULL, 0);
	assert_int_equal(tk_cursor_uleb(&in), 0);
	assert_true(in.failed);
}

static void a_part_is_bounded_and_counts_from_the_whole(void **state)
{
	struct tk_cursor in = tk_cursor_over("abcdef", 6);
	tk_cursor_u16(&in);
	struct tk_cursor part = tk_cursor_take(&in, 1);
	assert_int_equal(tk_cursor_u8(&part), 'c');
	assert_int_equal(tk_cursor_u8(&part), 0);
	assert_fails(tk_error_in_file(tk_error_at(&part, "cut short"), "a.tokay"),
		     "a.tokay: byte 3: cut short");
	assert_int_equal(tk_cursor_u8(&in), 'd');
	assert_true(tk_cursor_take(&in, 3).failed && in.failed);
}

static void leb128_is_dwarfs(void **state)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	tk_buffer_uleb(&out, 12857);
	tk_buffer_sleb(&out, -129);
	tk_buffer_sleb(&out, 127);
	assert_int_equal(out.size, 6);
	assert_memory_equal(out.data, "\xb9\x64\xff\x7e\xff\x00", 6);
}

static void leb128_reads_back_around_every_power_of_two(void **state)
{
	TK_AUTO(buffer) struct tk_buffer out = {0};
	for (unsigned i = 0; i < 64 * 6; i++) {
		uint64_t near = (UINT64_C(1) << i / 6) + i % 3 - 1;
		uint64_t value = i % 6 < 3 ? near : -near;
		out.size = 0;
		tk_buffer_uleb(&out, value);
		tk_buffer_sleb(&out, (int64_t)value);
		struct tk_cursor in = tk_cursor_over(out.data, out.size);
		assert_int_equal(tk_cursor_uleb(&in), value);
		assert_int_equal(tk_cursor_sleb(&in), value);
		assert_false(in.failed || tk_cursor_left(&in));
	}
}

static void a_cut_or_endless_leb128_fails(void **state)
{
	uint8_t endless[16];
	memset(endless, 0xff, sizeof endless);
	for (size_t size = 0; size <= sizeof endless; size++) {
		struct tk_cursor a = tk_cursor_over(endless, size);
		struct tk_cursor b = a;
		assert_int_equal(tk_cursor_uleb(&a), 0);
		assert_int_equal(tk_cursor_sleb(&b), 0);
		assert_true(a.failed && b.failed);
	}
}

static void printf_writes_any_length(void **state)
{
	for (int width = 1; width < 300; width++) {
		TK_AUTO(buffer) struct tk_buffer out = {0};
		tk_buffer_printf(&out, "%*d", width, 7);
		assert_int_equal(strlen(tk_buffer_string(&out)), width);
		assert_int_equal(out.data[width - 1], '7');
	}
}

static struct tokay_error *keep(void *context, const void *data, size_t size)
{
	tk_buffer_put(context, data, size);
	return NULL;
}

static void a_sink_gets_everything_in_little_memory(void **state)
{
	TK_AUTO(buffer) struct tk_buffer expected = {0};
	TK_AUTO(buffer) struct tk_buffer kept = {0};
	TK_AUTO(buffer) struct tk_buffer out = {.sink = keep, .sink_context = &kept};
	for (int i = 0; i < 20000; i++) {
		tk_buffer_printf(&out, "%*d", i % 400, i);
		tk_buffer_printf(&expected, "%*d", i % 400, i);
	}
	assert_succeeds(tk_buffer_flush(&out));
	assert_true(strcmp(tk_buffer_string(&kept), tk_buffer_string(&expected)) == 0);
	assert_true(out.capacity < expected.size / 10);
}

static struct tokay_error *refuse(void *calls, const void *data, size_t size)
{
	++*(int *)calls;
	return tk_error_os(ENOSPC, "out", "cannot write");
}

static void a_sinks_first_failure_is_kept(void **state)
{
	int calls = 0;
	TK_AUTO(buffer) struct tk_buffer out = {.sink = refuse, .sink_context = &calls};
	for (int i = 0; i < 100000; i++)
		tk_buffer_text(&out, "some text");
	assert_fails(tk_buffer_flush(&out), "out: cannot write: No space left on device");
	assert_int_equal(calls, 1);
}

static void context_keeps_an_errors_kind(void **state)
{
	assert_null(tk_error_within(NULL, "context"));
	TK_AUTO(error) struct tokay_error *err = tk_error_in_file(tk_error_usage("no"), "100%s");
	assert_string_equal(err->message, "100%s: no");
	assert_true(err->usage);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_little_endian),
		cmocka_unit_test(a_read_past_the_end_gives_zero_from_then_on),
		cmocka_unit_test(a_part_is_bounded_and_counts_from_the_whole),
		cmocka_unit_test(leb128_is_dwarfs),
		cmocka_unit_test(leb128_reads_back_around_every_power_of_two),
		cmocka_unit_test(a_cut_or_endless_leb128_fails),
		cmocka_unit_test(printf_writes_any_length),
		cmocka_unit_test(a_sink_gets_everything_in_little_memory),
		cmocka_unit_test(a_sinks_first_failure_is_kept),
		cmocka_unit_test(context_keeps_an_errors_kind),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
