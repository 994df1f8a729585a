tk_add_programs()
target_link_options(outside_without_agent PRIVATE -static)
tk_add_tests(USES tk_record)
