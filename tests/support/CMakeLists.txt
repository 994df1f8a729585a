add_executable(without_perf without_perf.c)
tk_no_sanitize(without_perf)
