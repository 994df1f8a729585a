// Demangling: C++, both Rust schemes, and names made to break a demangler.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "formats/demangle.h"

static char *demangled(const char *symbol)
{
	char *name = tk_strdup(symbol);
	tk_demangle_names(&name, 1);
	return name;
}

static void assert_demangles(const char *symbol, const char *expected)
{
	TK_AUTO(free) char *name = demangled(symbol);
	assert_string_equal(name, expected);
}

static void repeat(struct tk_buffer *out, const char *text, size_t times)
{
	while (times--)
		tk_buffer_text(out, text);
}

static void reads_each_scheme(void **state)
{
	assert_demangles("_ZN6shapes4Grid7shuffleEl", "shapes::Grid::shuffle(long)");
	assert_demangles("__dl__ZN6soinfo4linkEv", "soinfo::link()");
	assert_demangles("__ZN6shapes4GridD4Ev", "shapes::Grid::~Grid()");
	assert_demangles("_Znwm@plt", "operator new(unsigned long)@plt");
	assert_demangles("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
			 "core::ptr::drop_in_place<u8>");
	assert_demangles("_ZN7generic4spin17h0123456789abcdefE.llvm.42", "generic::spin");
	assert_demangles("_$LT$a..B$LT$T$GT$$GT$::join::hca6aa63e512626da (.llvm.123)",
			 "<a::B<T>>::join");
	assert_demangles("_RINvCs1234_7generic4spinhEB2_", "generic::spin::<u8>");
}

static void leaves_other_names_alone(void **state)
{
	const char *const names[] = {"",     "_", "__",   "_Z",     "_R",
				     "main", "i", "_Run", "_Zebra", "_ZN3foo"};
	for (size_t i = 0; i < TK_COUNT(names); i++)
		assert_demangles(names[i], names[i]);
}

static tk_frame_id add_frame(struct tk_profile *profile, const char *name, uint32_t line)
{
	struct tk_func func = {
		.name = tk_intern(profile, name), .library = TK_NO_LIBRARY, .line = line};
	return tk_frames_add(&profile->frames, tk_frame_of(tk_funcs_add(&profile->funcs, func)));
}

static void instances_in_one_place_become_one_function(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	tk_frame_id first = add_frame(profile, "_ZN7generic4spin17h0123456789abcdefE", 5);
	tk_frame_id second = add_frame(profile, "_ZN7generic4spin17hfedcba9876543210E", 5);
	tk_frame_id elsewhere = add_frame(profile, "_ZN7generic4spin17h0011223344556677E", 9);
	tk_frame_id plain = add_frame(profile, "main", 1);
	tk_profile_demangle(profile);

	assert_int_equal(profile->funcs.rows.count, 3);
	assert_int_equal(tk_frame(profile, first)->func.i, tk_frame(profile, second)->func.i);
	assert_int_equal(tk_func(profile, tk_frame(profile, elsewhere)->func)->line, 9);
	assert_string_equal(
		tk_string(profile, tk_func(profile, tk_frame(profile, plain)->func)->name), "main");
}

static void n6_a_name_of_100_kb_is_demangled(void **state)
{
	TK_AUTO(buffer) struct tk_buffer symbol = {0}, expected = {0};
	tk_buffer_text(&symbol, "_ZN");
	for (int scope = 0; scope < 500; scope++) {
		tk_buffer_printf(&symbol, "200n%0199d", scope);
		tk_buffer_printf(&expected, "n%0199d::", scope);
	}
	tk_buffer_text(&symbol, "1fEv");
	tk_buffer_text(&expected, "f()");
	assert_demangles(tk_buffer_string(&symbol), tk_buffer_string(&expected));
}

static void n6_deep_nesting_does_not_overflow_the_stack(void **state)
{
	const char *const shapes[][3] = {
		{"_Z1f", "P", "i"},         {"_Z1f", "1aI", "i"}, {"_Z1f", "F", "v"},
		{"_Z1fIX", "ng", "Li1EEE"}, {"_Z", "Z", "1fv"},   {"_Z1fI", "J", "E"},
		{"_RINvC1a1f", "R", "hE"},  {"_R", "Nv", "C1a"},  {"_RNvB", "_", "1a"},
	};
	for (size_t i = 0; i < TK_COUNT(shapes); i++) {
		TK_AUTO(buffer) struct tk_buffer symbol = {0};
		tk_buffer_text(&symbol, shapes[i][0]);
		repeat(&symbol, shapes[i][1], 250000 / strlen(shapes[i][1]));
		tk_buffer_text(&symbol, shapes[i][2]);
		assert_demangles(tk_buffer_string(&symbol), tk_buffer_string(&symbol));
	}
}

// Each type is a pair of the one before it, so the last has 2^60 parts.
static void put_doubling_type(struct tk_buffer *out)
{
	enum {
		LEVELS = 60
	};
	tk_buffer_text(out, "1aI");
	repeat(out, "S_I", LEVELS);
	tk_buffer_text(out, "iiE");
	for (int level = 0; level < LEVELS; level++)
		tk_buffer_printf(out, "S%.*s%c_E", level >= 36, "1",
				 "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level % 36]);
}

static void n6_a_name_that_would_take_years_is_left_alone(void **state)
{
#ifdef __SANITIZE_THREAD__
	skip(); // It holds back the timer's signal until the demangler has returned.
#endif
	// The second is a pack expansion, which is searched before anything is printed.
	const char *const starts[] = {"_Z1f", "_Z1fDp"};
	for (size_t i = 0; i < TK_COUNT(starts); i++) {
		TK_AUTO(buffer) struct tk_buffer symbol = {0};
		tk_buffer_text(&symbol, starts[i]);
		put_doubling_type(&symbol);
		char *names[] = {tk_strdup(tk_buffer_string(&symbol)), tk_strdup("_Z1gv")};
		tk_demangle_names(names, TK_COUNT(names));
		assert_string_equal(names[0], tk_buffer_string(&symbol));
		assert_string_equal(names[1], "g()");
		free(names[0]);
		free(names[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_each_scheme),
		cmocka_unit_test(leaves_other_names_alone),
		cmocka_unit_test(instances_in_one_place_become_one_function),
		cmocka_unit_test(n6_a_name_of_100_kb_is_demangled),
		cmocka_unit_test(n6_deep_nesting_does_not_overflow_the_stack),
		cmocka_unit_test(n6_a_name_that_would_take_years_is_left_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
