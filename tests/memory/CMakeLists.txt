tk_add_programs()
tk_add_tests(USES tk_record tk_analysis)
target_sources(test_memory_values PRIVATE ../analysis/pictures.c)

add_executable(memory_example example.c)
target_link_libraries(memory_example tk_store)
