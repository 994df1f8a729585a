# A project of its own, which fuzz.py builds with clang: the readers and writers, instrumented.
cmake_minimum_required(VERSION 3.22)
project(tokay_fuzz LANGUAGES C)
get_filename_component(root ../../.. ABSOLUTE)

include(${root}/cmake/toolchain.cmake)
include(${root}/cmake/modules.cmake)
include_directories(${root}/src ${root}/include)
add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
set(sanitizers address,undefined,float-cast-overflow)
add_compile_options(-g1 -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
add_link_options(-fsanitize=${sanitizers})
foreach(module base profile store analysis report symbols wire unwind runtimes perf process stacks formats)
	add_subdirectory(${root}/src/${module} ${module})
endforeach()

add_executable(fuzz fuzz.c)
tk_add_table(fuzz export ${root}/src/formats)
target_link_libraries(fuzz tk_formats)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer -Wl,--wrap=tk_detect)

add_executable(convert convert.c)
target_link_libraries(convert tk_formats)

# These two are built on demand. The recorder's target never starts the agent.
add_custom_target(tokay-agent)
add_subdirectory(${root}/src/record record EXCLUDE_FROM_ALL)
add_executable(fuzz_eh_frame EXCLUDE_FROM_ALL ${root}/tests/unwind/fuzz_eh_frame.c)
add_executable(fuzz_rings EXCLUDE_FROM_ALL ${root}/tests/record/fuzz_rings.c)
target_link_libraries(fuzz_eh_frame tk_unwind -fsanitize=fuzzer)
target_link_libraries(fuzz_rings tk_record -fsanitize=fuzzer)
