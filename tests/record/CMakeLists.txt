tk_add_programs()
tk_add_tests(USES tk_record)
target_sources(test_record_rings PRIVATE fuzz_rings.c)
