// A recording of each format version, which every later tokay must read as described beside it.
// Neither file may ever be made anew.
#include <stdio.h>

#include "profiles.h"

static struct tk_buffer read_file(const char *path)
{
	enum {
		MOST_BYTES = 1 << 20
	};
	FILE *file = fopen(path, "rb");
	assert_non_null(file);
	struct tk_buffer bytes = {0};
	char *room = tk_buffer_reserve(&bytes, MOST_BYTES);
	bytes.size = fread(room, 1, MOST_BYTES, file);
	fclose(file);
	return bytes;
}

static void version_1_still_opens(void **state)
{
	TK_AUTO(buffer) struct tk_buffer file = read_file("version-1.tokay");
	TK_AUTO(buffer) struct tk_buffer expected = read_file("version-1.txt");
	TK_AUTO(profile) struct tk_profile *profile = NULL;
	assert_success(tk_store_read(file.data, file.size, &profile));
	TK_AUTO(free) char *described = describe_profile(profile);
	assert_string_equal(described, tk_buffer_string(&expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_still_opens)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
