add_executable(symbols_resolve resolve.c)
target_link_libraries(symbols_resolve tk_symbols)

tk_add_tests(USES tk_record tk_code)
