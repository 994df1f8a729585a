tk_add_module(unwind)

# The same code for use inside a signal handler, where no sanitizer's runtime may be called.
get_target_property(sources tk_unwind SOURCES)
add_library(tk_unwind_bare STATIC ${sources})
target_include_directories(tk_unwind_bare PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_options(tk_unwind_bare PRIVATE -O2 -fno-stack-protector -U_FORTIFY_SOURCE)
tk_no_sanitize(tk_unwind_bare)
