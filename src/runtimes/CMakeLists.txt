tk_add_module(runtimes USES tk_unwind)
tk_add_table(tk_runtimes runtime)

# The same code for use inside a signal handler, where no sanitizer's runtime may be called.
get_target_property(sources tk_runtimes SOURCES)
add_library(tk_runtimes_bare STATIC ${sources})
target_include_directories(tk_runtimes_bare PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tk_runtimes_bare PUBLIC tk_unwind_bare)
target_compile_options(tk_runtimes_bare PRIVATE -O2 -fno-stack-protector -U_FORTIFY_SOURCE)
tk_no_sanitize(tk_runtimes_bare)
