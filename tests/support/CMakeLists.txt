add_executable(without_perf without_perf.c)
tk_no_sanitize(without_perf)

add_executable(write_waits write_waits.c)
target_link_libraries(write_waits tk_store)
