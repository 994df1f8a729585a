add_library(bench_api_empty SHARED empty.c)
add_executable(bench_api costs.c)
target_link_libraries(bench_api libtokay bench_api_empty Threads::Threads)
tk_no_sanitize(bench_api bench_api_empty)
