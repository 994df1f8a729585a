// Which generated code lay where and when, and what the names in a perf map mean.
#include "../check.h"
#include "symbols/jit_map.h"
#include "symbols/jit_names.h"

static const char *name_at(struct tk_jit_map *map, struct tk_profile *profile, uint64_t address,
			   int64_t time_ns)
{
	tk_frame_id frame = tk_jit_map_frame(map, profile, address, time_ns);
	return frame.i == TK_NONE
		       ? "none"
		       : tk_string(profile, tk_func(profile, tk_frame(profile, frame)->func)->name);
}

static void n1_an_address_has_the_name_of_its_time(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	TK_AUTO(jit_map) struct tk_jit_map *map = tk_jit_map_create();
	tk_jit_map_add(map, 100, 200, "a", (struct tk_arrival){10, 10});
	tk_jit_map_add(map, 200, 300, "b", (struct tk_arrival){10, 10});
	tk_jit_map_add(map, 150, 250, "c", (struct tk_arrival){20, 30});
	tk_jit_map_add(map, 100, 120, "d", (struct tk_arrival){40, 40});

	assert_string_equal(name_at(map, profile, 160, 5), "a");
	assert_string_equal(name_at(map, profile, 200, 19), "b");
	assert_string_equal(name_at(map, profile, 160, 25), "none");
	assert_string_equal(name_at(map, profile, 160, 30), "c");
	assert_string_equal(name_at(map, profile, 260, 30), "none");
	assert_string_equal(name_at(map, profile, 110, 15), "a");
	assert_string_equal(name_at(map, profile, 110, 45), "d");

	tk_jit_map_age(map);
	assert_string_equal(name_at(map, profile, 160, 15), "a");
	tk_jit_map_age(map);
	assert_string_equal(name_at(map, profile, 160, 15), "none");
	assert_string_equal(name_at(map, profile, 160, 45), "c");
}

static void names_have_their_files_and_lines(void **state)
{
	static const char *const cases[][2] = {
		{"py::A.<locals>.f:/a b/c:d.py", "A.<locals>.f|/a b/c:d.py|0|0|1"},
		{"JS:*parse /my src/p.js:10:5", "parse|/my src/p.js|10|5|1"},
		{"JS:~get size file:///my%20src/p.mjs:3:1", "get size|/my src/p.mjs|3|1|1"},
		{"LazyCompile:^ node:fs:7", "(anonymous)|node:fs|7|0|1"},
		{"Eval:~ :1:1", "(anonymous)||1|1|1"},
		{"JS:add-0-turbofan", "add-0-turbofan||0|0|1"},
		{"Builtin:ArrayMap", "Builtin:ArrayMap||0|0|0"},
		{"JS:", "(anonymous)||0|0|1"},
	};
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		tk_frame_id frame = tk_jit_name_frame(profile, cases[i][0]);
		const struct tk_func *func = tk_func(profile, tk_frame(profile, frame)->func);
		TK_AUTO(free)
		char *found = tk_format("%s|%s|%u|%u|%u", tk_string(profile, func->name),
					tk_string(profile, func->file), func->line, func->column,
					func->flags);
		assert_string_equal(found, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(n1_an_address_has_the_name_of_its_time),
		cmocka_unit_test(names_have_their_files_and_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
