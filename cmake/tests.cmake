# Registers cmocka and pytest files with CTest.

enable_testing()
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_program(TOKAY_PYTHON python3 HINTS /usr/bin REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# tk_add_tests([USES target...] [SOURCES file...])
# Each test_*.c and test_*.py of the current folder becomes the test FOLDER.NAME. The C ones are
# built with SOURCES and linked with USES.
function(tk_add_tests)
	cmake_parse_arguments(arg "" "" "USES;SOURCES" ${ARGN})
	get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
	if(arg_SOURCES)
		add_library(test_${area}_support STATIC ${arg_SOURCES})
		target_link_libraries(test_${area}_support PUBLIC ${arg_USES} PkgConfig::cmocka)
		list(PREPEND arg_USES test_${area}_support)
	endif()

	file(GLOB files CONFIGURE_DEPENDS test_*.c test_*.py)
	foreach(file IN LISTS files)
		get_filename_component(name ${file} NAME_WE)
		string(REGEX REPLACE "^test_" "" name ${name})
		if(file MATCHES "\\.c$")
			add_executable(test_${area}_${name} ${file})
			target_link_libraries(test_${area}_${name} ${arg_USES} PkgConfig::cmocka)
			add_test(NAME ${area}.${name} COMMAND test_${area}_${name})
			set(label unit)
		else()
			add_test(NAME ${area}.${name}
				COMMAND ${TOKAY_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${file})
			set(label end-to-end)
		endif()
		set_tests_properties(${area}.${name} PROPERTIES
			WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
			ENVIRONMENT "TOKAY_BUILD=${PROJECT_BINARY_DIR};DEBUGINFOD_URLS="
			LABELS ${label}
			SKIP_RETURN_CODE 77
			TIMEOUT 600)
	endforeach()
endfunction()
