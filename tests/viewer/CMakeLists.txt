# The test viewer.all runs every test_NAME.mjs that needs a browser. The target viewer_tools builds
# what they, the benchmark and scripts/screenshot need.

if(NOT TARGET tk_page_packages)
	return()
endif()

tk_add_npm_packages(viewer_test_packages ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
add_executable(viewer_gallery ${PROJECT_SOURCE_DIR}/examples/gallery/gallery.c)
target_compile_options(viewer_gallery PRIVATE -O2 -g)
target_link_libraries(viewer_gallery libtokay Threads::Threads m)
set_target_properties(viewer_gallery PROPERTIES OUTPUT_NAME gallery)
tk_no_sanitize(viewer_gallery)
add_custom_target(viewer_tools ALL DEPENDS viewer_test_packages viewer_gallery write_waits)

add_test(NAME viewer.all COMMAND ${TOKAY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/all.mjs)
foreach(name colors units)
	add_test(NAME viewer.${name} COMMAND ${TOKAY_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.mjs)
endforeach()
set_tests_properties(viewer.all viewer.colors viewer.units PROPERTIES
	ENVIRONMENT "TOKAY_BUILD=${PROJECT_BINARY_DIR};DEBUGINFOD_URLS="
	LABELS end-to-end
	TIMEOUT 600)
# It is the longest test, so ctest should start it first.
set_tests_properties(viewer.all PROPERTIES COST 1000)
