cmake_minimum_required(VERSION 3.22)
project(tokay VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(TOKAY_TESTS "Build the tests and benchmarks" OFF)
option(TOKAY_WERROR "Treat warnings as errors" OFF)
set(TOKAY_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize spells them")

include(cmake/toolchain.cmake)
include(cmake/modules.cmake)

tk_add_subdirectories(src)
if(TOKAY_TESTS)
	include(cmake/tests.cmake)
	tk_add_subdirectories(tests)
	tk_add_subdirectories(bench)
endif()
