# Registers cmocka and pytest files with CTest.

enable_testing()
enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE ${CMAKE_C_FLAGS_RELEASE})
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_program(TOKAY_PYTHON python3 HINTS /usr/bin REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_custom_target(unit_tests)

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
			add_dependencies(unit_tests test_${area}_${name})
			set(label unit)
		else()
			add_test(NAME ${area}.${name}
				COMMAND ${TOKAY_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
					-m "not long" ${file})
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

# tk_add_programs([USES target...])
# Builds the programs that tests record, as distributions build theirs: each programs/NAME.c or .cc
# of the current folder becomes the target AREA_NAME, and tests/programs/AREA/NAME in the build tree.
# A programs/libNAME.c becomes a shared library.
function(tk_add_programs)
	cmake_parse_arguments(arg "" "" "USES" ${ARGN})
	get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
	set(folder ${PROJECT_BINARY_DIR}/tests/programs/${area})
	file(GLOB files CONFIGURE_DEPENDS programs/*.c programs/*.cc)
	foreach(file IN LISTS files)
		get_filename_component(name ${file} NAME_WE)
		set(target ${area}_${name})
		if(name MATCHES "^lib")
			add_library(${target} SHARED ${file})
		else()
			add_executable(${target} ${file})
		endif()
		target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer)
		target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
		target_link_libraries(${target} Threads::Threads ${arg_USES})
		set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
			C_VISIBILITY_PRESET default
			RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
		tk_no_sanitize(${target})
	endforeach()
endfunction()
