tk_add_tests(USES tk_formats)

add_executable(formats_make_recording make_recording.c)
target_link_libraries(formats_make_recording tk_store)

# `./dev sanitize` runs these with ASan and UBSan. The others mostly run other tools.
foreach(name art chrome firefox folded input jslb macos perf perf_data pprof simpleperf speedscope
		heap jfr perfetto)
	set_property(TEST formats.${name} APPEND PROPERTY LABELS files)
endforeach()
