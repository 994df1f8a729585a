// Which source files a listing may read.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/stat.h>

#include "code/source.h"

static char folder[] = "/tmp/tokay-sources-XXXXXX";
static const char *const files[] = {"shown/main.c", "shown-not/secret.c"};

static int set_up(void **state)
{
	if (!mkdtemp(folder) || chdir(folder) || mkdir("shown", 0700) || mkdir("shown-not", 0700))
		return -1;
	for (size_t i = 0; i < TK_COUNT(files); i++) {
		FILE *file = fopen(files[i], "we");
		if (!file || fclose(file))
			return -1;
	}
	return symlink("../shown-not/secret.c", "shown/link.c") || mkfifo("shown/pipe.c", 0600);
}

static int tear_down(void **state)
{
	return remove(files[0]) || remove(files[1]) || remove("shown/link.c") ||
	       remove("shown/pipe.c") || remove("shown") || remove("shown-not") || remove(folder);
}

static bool can_read(const char *path, bool confined)
{
	struct tk_source_options options = {.source_dirs = (const char *[]){"shown", NULL},
					    .confined = confined};
	TK_AUTO(source_file) struct tk_source_file file = {0};
	return tk_source_file_read(path, &options, &file);
}

static void a_confined_search_stays_in_its_folders(void **state)
{
	assert_true(can_read("/built/elsewhere/main.c", true));
	TK_AUTO(free) char *absolute = tk_format("%s/%s", folder, files[1]);
	const char *const outside[] = {absolute, files[1], "link.c"};
	for (size_t i = 0; i < TK_COUNT(outside); i++) {
		assert_true(can_read(outside[i], false));
		assert_false(can_read(outside[i], true));
	}
	assert_false(can_read("../shown-not/secret.c", true));
}

static void only_regular_files_are_read(void **state)
{
	assert_false(can_read("pipe.c", false));
	assert_false(can_read("shown", false));
	assert_false(can_read("", false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_confined_search_stays_in_its_folders),
		cmocka_unit_test(only_regular_files_are_read),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
