add_executable(bench_memory programs.c)
target_compile_options(bench_memory PRIVATE -O2 -fomit-frame-pointer)
tk_no_sanitize(bench_memory)
