tk_add_programs(USES libtokay)
tk_add_tests()
