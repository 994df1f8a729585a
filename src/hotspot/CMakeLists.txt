tk_add_module(hotspot USES tk_unwind)

# The same code for use inside a signal handler, where no sanitizer's runtime may be called.
get_target_property(sources tk_hotspot SOURCES)
add_library(tk_hotspot_bare STATIC ${sources})
target_link_libraries(tk_hotspot_bare PUBLIC tk_unwind_bare)
target_compile_options(tk_hotspot_bare PRIVATE -O2 -fno-stack-protector -U_FORTIFY_SOURCE)
tk_no_sanitize(tk_hotspot_bare)
