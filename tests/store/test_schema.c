// The tables' descriptions.
#include "../check.h"
#include "store/schema.h"

static void assert_distinct_columns(const struct tk_schema *schema)
{
	for (size_t i = 0; i < schema->member_count; i++)
		for (size_t k = 0; k < i; k++)
			assert_int_not_equal(schema->members[i].column, schema->members[k].column);
}

static void no_two_members_share_a_column(void **state)
{
	for (size_t i = 0; i < TK_PROFILE_SCHEMAS; i++)
		assert_distinct_columns(&tk_profile_schemas[i]);
	assert_distinct_columns(&tk_marker_schema);
	assert_distinct_columns(&tk_field_schema);
	assert_distinct_columns(&tk_stream_sample_schema);
	assert_distinct_columns(&tk_wait_schema);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_two_members_share_a_column),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
