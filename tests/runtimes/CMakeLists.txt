tk_add_programs()
tk_add_tests(USES tk_symbols tk_runtimes)
