# The programs that the benchmark records, built as distributions build theirs.
foreach(name gaps spawn resident)
	add_executable(bench_record_${name} ${name}.c)
	target_compile_options(bench_record_${name} PRIVATE -O2 -fomit-frame-pointer)
	target_link_libraries(bench_record_${name} Threads::Threads)
	tk_no_sanitize(bench_record_${name})
endforeach()
