pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(libunwind REQUIRED IMPORTED_TARGET libunwind)
pkg_check_modules(libunwind_ptrace REQUIRED IMPORTED_TARGET libunwind-ptrace)

add_subdirectory(programs)

if(NOT TARGET tk_record)
	set(r ${PROJECT_SOURCE_DIR}/src/record)
	add_library(tk_record STATIC ${r}/address_space.c ${r}/binaries.c ${r}/elf_image.c ${r}/frame_recovery.c ${r}/remote_memory.c ${r}/remote_stack.c)
	target_link_libraries(tk_record tk_base tk_unwind)
endif()

add_executable(unwind_step_through step_through.c)
target_link_libraries(unwind_step_through tk_record)
add_executable(unwind_show_waits show_waits.c)
target_link_libraries(unwind_show_waits tk_record PkgConfig::libunwind_ptrace)

tk_add_tests()
target_sources(test_unwind_damage PRIVATE fuzz_eh_frame.c)
target_link_libraries(test_unwind_damage tk_unwind)
target_link_libraries(test_unwind_remote tk_record)
target_link_libraries(test_unwind_tables unwind_own_process PkgConfig::libdw)
target_link_libraries(test_unwind_walk unwind_own_process unwind_assembly Threads::Threads)
tk_no_sanitize(test_unwind_tables test_unwind_walk)
