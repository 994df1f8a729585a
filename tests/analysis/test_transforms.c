// Each transform, by example.
#include "pictures.h"

#define THREE_BS    \
	"A  A  D\n" \
	"B  B  B\n" \
	"   C\n"    \
	"   B\n"

// F is reached by three routes, at three depths, and once calls itself.
#define ROUTES                           \
	"main  main  main  main  main\n" \
	"F     A     A     A     B\n"    \
	"x     F     B     F\n"          \
	"      y     F\n"                \
	"            x\n"                \
	"            F\n"

static void a_node_is_its_whole_path(void **state)
{
	assert_tree(THREE_BS, "",
		    "A        2 0\n"
		    "  B      2 1\n"
		    "    C    1 0\n"
		    "      B  1 1\n"
		    "D        1 0\n"
		    "  B      1 1\n");
}

static void inverting_puts_self_time_at_the_roots(void **state)
{
	assert_tree(THREE_BS, "--invert",
		    "B        3 3\n"
		    "  A      1 0\n"
		    "  C      1 0\n"
		    "    B    1 0\n"
		    "      A  1 0\n"
		    "  D      1 0\n");
}

static void v2_a_total_counts_a_sample_once(void **state)
{
	assert_top(THREE_BS, "",
		   "B  3 3\n"
		   "A  2 0\n"
		   "C  1 0\n"
		   "D  1 0\n");
}

static void focus_gives_one_root_with_all_the_samples(void **state)
{
	assert_tree(ROUTES, "--focus F",
		    "F      4 1\n"
		    "  x    2 1\n"
		    "    F  1 1\n"
		    "  y    1 1\n");
}

static void focus_inverted_shows_where_the_time_goes_inside(void **state)
{
	const char *expected = "F      2 2\n"
			       "  x    1 0\n"
			       "    F  1 0\n"
			       "x      1 1\n"
			       "  F    1 0\n"
			       "y      1 1\n"
			       "  F    1 0\n";
	assert_tree(ROUTES, "--focus F --invert", expected);
	assert_tree(ROUTES, "--invert --focus F", expected);
}

static void focus_callers_inverted_shows_how_it_is_reached(void **state)
{
	assert_tree(ROUTES, "--focus-callers F --invert",
		    "F           4 4\n"
		    "  A         2 0\n"
		    "    main    2 0\n"
		    "  B         1 0\n"
		    "    A       1 0\n"
		    "      main  1 0\n"
		    "  main      1 0\n");
}

static void focus_makes_one_root_of_namesakes(void **state)
{
	const char *stacks = "A      B\n"
			     "F@one  F@two\n"
			     "x      y\n";
	assert_tree(stacks, "--focus F",
		    "F    2 0\n"
		    "  x  1 1\n"
		    "  y  1 1\n");
	assert_tree(stacks, "--focus F@two",
		    "F    1 0\n"
		    "  y  1 1\n");
}

static void focus_self_keeps_the_samples_that_end_there(void **state)
{
	assert_tree(ROUTES, "--focus-self F", "F  2 2\n");
}

static void a_path_names_one_node(void **state)
{
	assert_tree(ROUTES, "--focus-subtree main;A;F",
		    "F    2 1\n"
		    "  y  1 1\n");
	assert_tree(ROUTES, "--focus-inverted F;A",
		    "main  1 0\n"
		    "  A   1 1\n");
	assert_tree(THREE_BS, "--merge-node A;B",
		    "A      2 1\n"
		    "  C    1 0\n"
		    "    B  1 1\n"
		    "D      1 0\n"
		    "  B    1 1\n");
	assert_tree("a;b\nc\\d\ne\n", "--focus-subtree a\\;b;c\\\\d",
		    "c\\d  1 0\n"
		    "  e  1 1\n");
}

static void merge_gives_self_time_to_the_caller(void **state)
{
	assert_tree("main   main   main\n"
		    "parse  parse  draw\n"
		    "lex\n",
		    "--merge parse",
		    "main    3 1\n"
		    "  draw  1 1\n"
		    "  lex   1 1\n");
}

static void drop_and_collapse(void **state)
{
	assert_tree(ROUTES, "--drop F",
		    "main  1 0\n"
		    "  B   1 1\n");
	assert_tree(THREE_BS, "--collapse B",
		    "A    2 0\n"
		    "  B  2 2\n"
		    "D    1 0\n"
		    "  B  1 1\n");
}

static void recursion_collapses_directly_or_through_others(void **state)
{
	const char *stack = "A\nF\nF\nB\nF\nC\n";
	assert_tree(stack, "--collapse-recursion F",
		    "A      1 0\n"
		    "  F    1 0\n"
		    "    C  1 1\n");
	assert_tree(stack, "--collapse-direct-recursion F",
		    "A          1 0\n"
		    "  F        1 0\n"
		    "    B      1 0\n"
		    "      F    1 0\n"
		    "        C  1 1\n");
}

static void cycles_fold_only_back_to_back(void **state)
{
	assert_tree("A\nB\nC\nA\nB\nC\nA\nB\nC\n", "--collapse-cycles",
		    "A      1 0\n"
		    "  B    1 0\n"
		    "    C  1 1\n");
	assert_tree("A\nB\nC\nA\nB\nD\n", "--collapse-cycles",
		    "A            1 0\n"
		    "  B          1 0\n"
		    "    C        1 0\n"
		    "      A      1 0\n"
		    "        B    1 0\n"
		    "          D  1 1\n");
}

static void a_library_collapses_under_its_own_name(void **state)
{
	assert_tree("main\n"
		    "a@/lib/z.so\n"
		    "b@/lib/z.so\n"
		    "callback\n"
		    "c@/lib/z.so\n",
		    "--collapse-library z.so",
		    "main             1 0\n"
		    "  /lib/z.so      1 0\n"
		    "    callback     1 0\n"
		    "      /lib/z.so  1 1\n");
}

static void focus_category_keeps_its_frames(void **state)
{
	assert_tree("A[x]  B[y]\n"
		    "B[y]\n"
		    "C[x]\n"
		    "D[y]\n",
		    "--focus-category x",
		    "A    1 0\n"
		    "  C  1 1\n");
}

static void platform_runs_become_their_category(void **state)
{
	assert_tree("main             main             main\n"
		    "qsort@libc.so.6  puts@libc.so.6   malloc@libc.so.6\n"
		    "msort@libc.so.6  write@libc.so.6  brk@libc.so.6\n"
		    "compare          sys_write@vmlinux\n",
		    "--hide-platform",
		    "main         3 0\n"
		    "  libc       2 1\n"
		    "    compare  1 1\n"
		    "  Allocator  1 1\n");
}

static void the_runtime_folds_into_managed_functions(void **state)
{
	assert_tree("start@libc.so.6  start@libc.so.6  start@libc.so.6\n"
		    "run@libnode.so   run@libnode.so   init@libnode.so\n"
		    "main.js          main.js\n"
		    "call@libnode.so  call@libnode.so\n"
		    "free@libc.so.6   deflate@libz.so\n"
		    "brk@libc.so.6    memcpy@libc.so.6\n",
		    "--fold-runtime",
		    "main.js    2 1\n"
		    "  deflate  1 1\n"
		    "start      1 0\n"
		    "  init     1 1\n");
}

static void transforms_apply_in_the_order_given(void **state)
{
	assert_tree(THREE_BS, "--merge C --collapse-direct-recursion B --drop D",
		    "A    2 0\n"
		    "  B  2 2\n");
	assert_tree(THREE_BS, "--collapse-direct-recursion B --merge C --drop D",
		    "A      2 0\n"
		    "  B    2 1\n"
		    "    B  1 1\n");
}

static void paths_step_over_hidden_frames(void **state)
{
	assert_tree("start\na.js\ninterpret\nb.js\nwrite\n",
		    "--implementation managed --focus-subtree a.js;b.js", "b.js  1 1\n");
}

static void search_needs_every_part_and_sees_only_what_is_left(void **state)
{
	const char *stacks = "Élan   Élan  other\n"
			     "draw@gfx.so  \n";
	assert_tree(stacks, "--search éLAN,GFX",
		    "Élan    1 0\n"
		    "  draw  1 1\n");
	assert_tree(stacks, "--search gfx --merge draw", "");
}

static void a_name_may_be_short_or_a_pattern(void **state)
{
	const char *stacks = "ns::f<int>(int)  g(int)  g(char)  h1  h2\n";
	assert_tree(stacks, "--focus ns::f", "ns::f<int>(int)  1 1\n");
	assert_tree(stacks, "--focus /^h\\d$/",
		    "h1  1 1\n"
		    "h2  1 1\n");
	assert_refused(stacks, "--focus g",
		       "--focus: 'g' fits several functions; name one in full, or all with a "
		       "/regex/: 'g(int)', 'g(char)'");
}

static void an_unknown_name_lists_candidates(void **state)
{
	assert_refused("main\nparse\n", "--merge prase",
		       "--merge: the profile has no function 'prase'; it has 'parse', 'main'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_node_is_its_whole_path),
		cmocka_unit_test(inverting_puts_self_time_at_the_roots),
		cmocka_unit_test(v2_a_total_counts_a_sample_once),
		cmocka_unit_test(focus_gives_one_root_with_all_the_samples),
		cmocka_unit_test(focus_inverted_shows_where_the_time_goes_inside),
		cmocka_unit_test(focus_callers_inverted_shows_how_it_is_reached),
		cmocka_unit_test(focus_makes_one_root_of_namesakes),
		cmocka_unit_test(focus_self_keeps_the_samples_that_end_there),
		cmocka_unit_test(a_path_names_one_node),
		cmocka_unit_test(merge_gives_self_time_to_the_caller),
		cmocka_unit_test(drop_and_collapse),
		cmocka_unit_test(recursion_collapses_directly_or_through_others),
		cmocka_unit_test(cycles_fold_only_back_to_back),
		cmocka_unit_test(a_library_collapses_under_its_own_name),
		cmocka_unit_test(focus_category_keeps_its_frames),
		cmocka_unit_test(platform_runs_become_their_category),
		cmocka_unit_test(the_runtime_folds_into_managed_functions),
		cmocka_unit_test(transforms_apply_in_the_order_given),
		cmocka_unit_test(paths_step_over_hidden_frames),
		cmocka_unit_test(search_needs_every_part_and_sees_only_what_is_left),
		cmocka_unit_test(a_name_may_be_short_or_a_pattern),
		cmocka_unit_test(an_unknown_name_lists_candidates),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
