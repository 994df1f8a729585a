tk_add_programs(USES libtokay m)
tk_add_tests(USES tk_profile)
