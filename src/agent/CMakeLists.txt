enable_language(ASM)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_library(tokay-agent MODULE ${sources})
target_link_libraries(tokay-agent PRIVATE tk_wire_bare tk_runtimes_bare)
# A hook must keep its last call a jump, and fortified headers would rename what it calls.
target_compile_options(tokay-agent PRIVATE -O2 -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt)
# These hold TK_INTERCEPT code, which must leave the vector registers alone and call no memcpy.
file(GLOB interceptors CONFIGURE_DEPENDS syscalls/*.c signals/*.c session/modules.c session/pool.c
	system/confinement.c lifecycle/code.c stacks/stack_cache.c waits/*.c)
set_source_files_properties(${interceptors} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
# Binding at load keeps the loader out of signal handlers.
target_link_options(tokay-agent PRIVATE
	-Wl,-z,now,-z,initfirst,-z,nodelete,-z,defs,-Bsymbolic
	-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent.map)
set_target_properties(tokay-agent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tokay)
tk_no_sanitize(tokay-agent)
install(TARGETS tokay-agent LIBRARY DESTINATION lib/tokay)
