tk_add_module(wire)
target_include_directories(tk_wire PUBLIC ${PROJECT_SOURCE_DIR}/include)

# The same code for use inside the profiled process, which has no sanitizer's runtime.
get_target_property(sources tk_wire SOURCES)
add_library(tk_wire_bare STATIC ${sources})
target_include_directories(tk_wire_bare PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
tk_no_sanitize(tk_wire_bare)
