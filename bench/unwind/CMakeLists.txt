add_executable(bench_unwind walk_time.c)
target_include_directories(bench_unwind PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(bench_unwind PRIVATE -fomit-frame-pointer)
target_link_libraries(bench_unwind unwind_own_process tk_record -lunwind)
