// Source maps: places, names, paths, and maps that are broken.
#include "../check.h"
#include "base/alloc.h"
#include "symbols/source_map.h"

TK_DEFINE_AUTO(source_map, struct tk_source_map)

static struct tk_source_map *parsed(const char *json)
{
	struct tk_source_map *map = NULL;
	assert_succeeds(tk_source_map_parse(json, strlen(json), "/app/dist/", &map));
	return map;
}

static void assert_place(const struct tk_source_map *map, uint32_t line, uint32_t column,
			 const char *expected)
{
	struct tk_original_place place = tk_source_map_find(map, line, column);
	TK_AUTO(free)
	char *found = place.file ? tk_format("%s:%u:%u", place.file, place.line, place.column)
				 : tk_strdup("none");
	assert_string_equal(found, expected);
}

static void a_segment_covers_its_line_up_to_the_next(void **state)
{
	TK_AUTO(source_map)
	struct tk_source_map *map = parsed(
		"{\"mappings\": \"EAAA,IACE,I;;ACgBA,gBDDD\", \"sourcesContent\": [\"}]\\\"\\\\\"],"
		" \"sourceRoot\": \"../src\", \"sources\": [\"a.ts\", \"./b\\u00e9.ts\"]}");
	assert_place(map, 1, 2, "none");
	assert_place(map, 1, 3, "/app/src/a.ts:1:1");
	assert_place(map, 1, 10, "/app/src/a.ts:2:3");
	assert_place(map, 1, 11, "none");
	assert_place(map, 2, 1, "none");
	assert_place(map, 3, 16, "/app/src/b\xc3\xa9.ts:18:3");
	assert_place(map, 3, 900, "/app/src/a.ts:17:2");
	assert_place(map, 4, 1, "none");
	assert_place(map, 0, 0, "none");
}

static void an_index_map_has_sections(void **state)
{
	TK_AUTO(source_map)
	struct tk_source_map *map =
		parsed(")]}'\n{\"sections\": ["
		       "{\"offset\": {\"line\": 2, \"column\": 10},"
		       " \"map\": {\"sources\": [\"b.ts\"], \"mappings\": \"AAAA;AACA\"}},"
		       "{\"offset\": {\"line\": 0, \"column\": 0},"
		       " \"map\": {\"sources\": [null, \"a.ts\"], \"mappings\": \"AAAA,CCAA\"}}]}");
	assert_place(map, 1, 1, "none");
	assert_place(map, 1, 2, "/app/dist/a.ts:1:1");
	assert_place(map, 3, 10, "none");
	assert_place(map, 3, 11, "/app/dist/b.ts:1:1");
	assert_place(map, 4, 1, "/app/dist/b.ts:2:1");
}

static void a_function_has_the_name_of_its_identifier(void **state)
{
	// function a(){} x.b=()=>{} function kept(){}
	TK_AUTO(source_map)
	struct tk_source_map *map =
		parsed("{\"sources\": [\"a.ts\"], \"names\": [\"parse\", \"run\"],"
		       " \"mappings\": \"AAAA,SAAAA,CAAA,OAAAC,EAAA,gBAAA,IAAA\"}");
	assert_string_equal(tk_source_map_function_name(map, "a", 1, 11), "parse");
	assert_string_equal(tk_source_map_function_name(map, "x.b", 1, 20), "run");
	assert_null(tk_source_map_function_name(map, "kept", 1, 40));
	assert_null(tk_source_map_function_name(map, "(anonymous)", 1, 21));
}

static void urls_become_paths(void **state)
{
	static const char *const cases[][3] = {
		{"/app/dist/", "../../../a.ts", "/../a.ts"},
		{"/app/dist/", "file:///my%20app/./a.ts", "/my app/a.ts"},
		{"/app/dist/", "webpack://shop/./src/a.ts", "src/a.ts"},
		{"/app/dist/", "webpack:///../lib/a.ts", "../lib/a.ts"},
		{"/app/dist/", "https://example.org/a.ts", "https://example.org/a.ts"},
		{"", "x//y/../100%.ts", "x/100%.ts"},
	};
	for (size_t i = 0; i < TK_COUNT(cases); i++) {
		TK_AUTO(free) char *path = tk_source_map_path(cases[i][0], cases[i][1]);
		assert_string_equal(path, cases[i][2]);
	}
}

#define MALFORMED "a segment of its \"mappings\" is malformed"
#define OUT_OF_RANGE "a segment of its \"mappings\" is out of range"

static void a_broken_map_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{"", "it is not a whole JSON object"},
		{"[]", "it is not a whole JSON object"},
		{"{\"version\": 3}", "it has no \"mappings\""},
		{"{\"sources\": [\"a\"], \"mappings\": \"AA\"}", "byte 34: " MALFORMED},
		{"{\"sources\": [\"a\"], \"mappings\": \"AAA!\"}", "byte 36: " MALFORMED},
		{"{\"sources\": [\"a\"], \"mappings\": \"gggggggggA\"}", "byte 39: " MALFORMED},
		{"{\"sources\": [\"a\"], \"mappings\": \"ACAA\"}", "byte 36: " OUT_OF_RANGE},
		{"{\"sources\": [\"a\"], \"mappings\": \"AADA\"}", "byte 36: " OUT_OF_RANGE},
		{"{\"sources\": [\"a\"], \"mappings\": \"AAAAA\"}", "byte 37: " OUT_OF_RANGE},
		{"{\"sections\": [{\"map\": {}}]}", "byte 14: a section has no \"offset\""},
	};
	struct tk_source_map *map = NULL;
	for (size_t i = 0; i < TK_COUNT(cases); i++)
		assert_fails(tk_source_map_parse(cases[i][0], strlen(cases[i][0]), "", &map),
			     cases[i][1]);

	static const char whole[] = "{\"sources\": [\"a\\ud83d\\ude00\"], \"names\": [\"\\\\\"], "
				    "\"mappings\": \"AAAAA\"}";
	for (size_t size = 1; size < strlen(whole); size++) {
		TK_AUTO(free) char *part = memcpy(tk_alloc(size, 1), whole, size);
		assert_fails(tk_source_map_parse(part, size, "", &map),
			     "it is not a whole JSON object");
	}
	assert_null(map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_segment_covers_its_line_up_to_the_next),
		cmocka_unit_test(an_index_map_has_sections),
		cmocka_unit_test(a_function_has_the_name_of_its_identifier),
		cmocka_unit_test(urls_become_paths),
		cmocka_unit_test(a_broken_map_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
