file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libtokay SHARED ${sources})
target_link_libraries(libtokay PRIVATE tk_wire_bare)
target_include_directories(libtokay INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(libtokay PRIVATE TK_VERSION="${PROJECT_VERSION}")
# The full debug information is what the ABI is checked against.
target_compile_options(libtokay PRIVATE -O2 -g -fno-plt)
# The agent holds pointers into it, and threads its destructor.
target_link_options(libtokay PRIVATE -Wl,-z,now,-z,nodelete,-z,defs
	-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libtokay.map)
set_target_properties(libtokay PROPERTIES OUTPUT_NAME tokay SOVERSION 0 VERSION ${PROJECT_VERSION}
	LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libtokay.map)
tk_no_sanitize(libtokay)
install(TARGETS libtokay LIBRARY DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/include/tokay.h DESTINATION include)
