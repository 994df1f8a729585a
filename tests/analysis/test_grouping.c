// Process labels, packages, and grouping by executable, library and package.
#include "analysis/process_tree.h"
#include "pictures.h"
#include "profile/categories.h"
#include "profile/packages.h"
#include "profile/process_labels.h"

static void finish(struct tk_profile *profile)
{
	assert_succeeds(tk_profile_finish(profile));
	assert_succeeds(tk_profile_categorize(profile, NULL));
	tk_profile_label_processes(profile);
	tk_profile_find_packages(profile);
}

static uint32_t add_process(struct tk_profile *profile, const char *name, const char *command)
{
	uint32_t row =
		tk_profile_add_process(profile, 200 + (int64_t)profile->processes.count, name);
	profile->processes.items[row].command = tk_intern(profile, command);
	return row;
}

static void add_process_with_samples(struct tk_profile *profile, const char *name,
				     const char *command, const char *picture)
{
	uint32_t process = add_process(profile, name, command);
	uint32_t thread = add_thread(profile, name, picture);
	profile->threads.items[thread].process = process;
}

static void a_process_is_labelled_by_what_tells_it_apart(void **state)
{
	static const char *const cases[][3] = {
		{"cc1",
		 "/usr/lib/gcc/cc1 -quiet -I inc -MD a.d -include pre.c src/lex.c -dumpbase x.c",
		 "cc1 lex.c"},
		{"clang++-14", "clang++-14 -o out.o -c 'my files/a.cc'", "clang++-14 a.cc"},
		{"gcc", "gcc a.o b.o -o bin/app", "gcc app"},
		{"rustc", "rustc --crate-name serde_json src/lib.rs", "rustc serde_json"},
		{"ld", "ld -o lib/libz.so a.o", "ld libz.so"},
		{"java", "java -Xmx1g -cp a.jar:b.jar com.shop.Main 80", "java com.shop.Main"},
		{"java", "java --add-opens a/b=c -jar lib/shop.jar", "java shop.jar"},
		{"python3.12", "python3.12 -X dev -u jobs/train.py --fast", "python3.12 train.py"},
		{"python3", "python3 -m http.server", "python3 http.server"},
		{"node", "node --import tsx orders.ts", "node orders.ts"},
		{"sh", "sh -c 'echo it'\\''s a/b\nexit'", "sh echo it's a/b…"},
		{"browser", "browser --type=renderer --id=1", "browser --type=renderer"},
		{"browser", "browser --type=gpu --id=2", "browser --type=gpu"},
		{"bench", "bench -h /run -c 4 db", "bench -c 4"},
		{"bench", "bench -h /run -i db", "bench -i db"},
		{"gzip", "gzip -9 logs/a1.txt", "gzip a1.txt"},
		{"gzip", "gzip -9 logs/a2.txt", "gzip a2.txt"},
		{"sleep", "sleep 1", "sleep"},
		{"sleep", "sleep 1", "sleep"},
		{"make", "make -j4 all", "make"},
		{"odd", "odd 'never closed", "odd never closed"},
		{"odd", "", "odd"},
	};
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		add_process(profile, cases[i][0], cases[i][1]);
	profile->processes.items[0].title = tk_intern(profile, "db: writer");
	finish(profile);
	assert_string_equal(tk_process_label(profile, 0), "db: writer");
	for (uint32_t i = 0; i < TK_COUNT(cases); i++)
		assert_string_equal(tk_process_label(profile, i + 1), cases[i][2]);
}

static void a_package_is_told_from_paths_and_names(void **state)
{
	static const struct {
		const char *name, *library, *file, *package;
		uint32_t flags;
	} cases[] = {
		{"get", NULL, "/v/lib/python3.12/site-packages/requests/api.py", "requests",
		 TK_FUNC_MANAGED},
		{"add", "/v/site-packages/numpy/core/_umath.so", "loops.c", "numpy"},
		{"u", NULL, "/usr/lib/python3/dist-packages/six.py", "six", TK_FUNC_MANAGED},
		{"loads", NULL, "/usr/lib/python3.12/json/decoder.py", "(Python standard library)",
		 TK_FUNC_MANAGED},
		{"App.run", NULL, "/srv/app.py", "app.py", TK_FUNC_MANAGED},
		{"f", NULL, "/a/node_modules/x/node_modules/@babel/core/i.js", "@babel/core",
		 TK_FUNC_MANAGED},
		{"f", NULL, "/a/node_modules/lodash/map.js", "lodash", TK_FUNC_MANAGED},
		{"com.shop.Cart$Item.<init>", NULL, "", "com.shop", TK_FUNC_MANAGED},
		{"java/util/HashMap.get", NULL, "", "java.util"},
		{"Main.main", NULL, "", "(default package)", TK_FUNC_MANAGED},
		{"a.B.c", "/m/guava-33.jar", "", "guava-33.jar", TK_FUNC_MANAGED},
		{"next<u8>", "rs", "/h/.cargo/registry/src/index-6f/utf-8-0.7.6/src/a.rs", "utf_8"},
		{"push<u8>", "rs", "/rustc/5980/library/alloc/src/vec.rs", "alloc"},
		{"core::ptr::drop_in_place", "rs", "", "core"},
		{"<&T as serde::ser::Serialize>::serialize", "rs", "", "serde"},
		{"shop::cart::total", "rs", "src/cart.rs", "shop"},
		{"shop::Cart::total() const", "cc", "", ""},
		{"runtime.main", "go", "", "runtime"},
		{"net/http.(*conn).serve", "go", "", "net/http"},
		{"github.com/a/b/v2/c.F[go.shape.x/y]", "go", "", "github.com/a/b/v2"},
		{"x.F", "go", "/h/go/pkg/mod/github.com/!burnt/toml@v1.3.2/lex.go",
		 "github.com/Burnt/toml"},
		{"memcpy", "/lib/libc.so.6", "", ""},
	};
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		struct tk_func func = {tk_intern(profile, cases[i].name), TK_NO_LIBRARY,
				       tk_intern(profile, cases[i].file), .flags = cases[i].flags};
		if (cases[i].library)
			func.library = tk_libraries_intern(
				&profile->libraries,
				(struct tk_library){tk_intern(profile, cases[i].library)});
		tk_funcs_add(&profile->funcs, func);
	}
	finish(profile);
	for (uint32_t i = 0; i < TK_COUNT(cases); i++)
		assert_string_equal(tk_string(profile, tk_package_of(profile, (tk_func_id){i})),
				    cases[i].package);
}

static void processes_of_one_executable_become_one(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_process_with_samples(profile, "cc1", "cc1 a.c", "lex  lex\n");
	add_process_with_samples(profile, "as", "as -o a.o", "emit\n");
	add_process_with_samples(profile, "cc1", "cc1 b.c", "lex\n");
	finish(profile);
	assert_tree_of(profile, "--by executable",
		       "cc1     3 0\n"
		       "  lex   3 3\n"
		       "as      1 0\n"
		       "  emit  1 1\n");
	assert_tree_of(profile, "--by process --drop emit",
		       "cc1 a.c  2 0\n"
		       "  lex    2 2\n"
		       "cc1 b.c  1 0\n"
		       "  lex    1 1\n");
}

static void a_library_is_charged_its_self_cost(void **state)
{
	const char *stacks = "main@app     main@app     main@app\n"
			     "zip@a/libz   zip@b/libz   zip@a/libz\n"
			     "                          read@app\n";
	assert_tree(stacks, "--by library",
		    "libz        2 0\n"
		    "  main      2 0\n"
		    "    zip     1 1\n"
		    "    zip     1 1\n"
		    "app         1 0\n"
		    "  main      1 0\n"
		    "    zip     1 0\n"
		    "      read  1 1\n");
	assert_tree(stacks, "--merge main --drop zip@b/libz --collapse zip --by library",
		    "libz   2 0\n"
		    "  zip  2 2\n");
}

static void a_package_is_charged_the_platform_code_that_it_calls(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_thread(profile, "main",
		   "get@/site-packages/http/a.so  get@/site-packages/http/a.so  main@app\n"
		   "send@libc.so.6                zip@libz                      send@libc.so.6\n"
		   "                              send@libc.so.6\n");
	finish(profile);
	assert_tree_of(profile, "--by package",
		       "libc.so.6   2 0\n"
		       "  get       1 0\n"
		       "    zip     1 0\n"
		       "      send  1 1\n"
		       "  main      1 0\n"
		       "    send    1 1\n"
		       "http        1 0\n"
		       "  get       1 0\n"
		       "    send    1 1\n");
}

static void threads_match_earlier_names_and_then_commands(void **state)
{
	TK_AUTO(profile) struct tk_profile *profile = empty_profile();
	add_process_with_samples(profile, "worker", "worker --queue mail", "a\n");
	add_process_with_samples(profile, "python3", "python3 worker.py", "b\n");
	profile->threads.items[0].earlier_names = tk_intern(profile, "Loading\nWarming up\n");
	finish(profile);
	assert_tree_of(profile, "--threads loading", "a 1 1\n");
	assert_tree_of(profile, "--threads warm*up", "a 1 1\n");
	assert_tree_of(profile, "--threads !warming", "b 1 1\n");
	assert_tree_of(profile, "--threads worker", "a 1 1\n");
	assert_tree_of(profile, "--threads worker.py", "b 1 1\n");
	assert_tree_of(profile, "--threads cmd:worker", "a 1 1\nb 1 1\n");
	assert_tree_of(profile, "--threads cmd:*MAIL", "a 1 1\n");
}

static void a_pid_that_is_used_again_makes_no_cycle(void **state)
{
	static const int64_t rows[][3] = {{7, 8, 0}, {8, 7, 1}, {7, 8, 2}, {9, 7, 3}, {5, 5, 4}};
	TK_AUTO(profile) struct tk_profile *profile = tk_profile_create();
	for (size_t i = 0; i < TK_COUNT(rows); i++)
		TK_PUSH(profile->processes, {rows[i][0], rows[i][1], .start_ns = rows[i][2]});
	TK_AUTO(free) uint32_t *parents = tk_find_parent_processes(profile);
	const uint32_t expected[] = {TK_NONE, 0, 1, 2, TK_NONE};
	assert_memory_equal(parents, expected, sizeof expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_is_labelled_by_what_tells_it_apart),
		cmocka_unit_test(a_package_is_told_from_paths_and_names),
		cmocka_unit_test(processes_of_one_executable_become_one),
		cmocka_unit_test(a_library_is_charged_its_self_cost),
		cmocka_unit_test(a_package_is_charged_the_platform_code_that_it_calls),
		cmocka_unit_test(threads_match_earlier_names_and_then_commands),
		cmocka_unit_test(a_pid_that_is_used_again_makes_no_cycle),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
