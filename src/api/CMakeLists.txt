file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libtokay SHARED ${sources})
target_link_libraries(libtokay PRIVATE tk_wire_bare)
target_include_directories(libtokay INTERFACE
	$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_definitions(libtokay PRIVATE TK_VERSION="${PROJECT_VERSION}")
# The full debug information is what the ABI is checked against.
target_compile_options(libtokay PRIVATE -O2 -g -fno-plt)
# The agent holds pointers into it, and threads its destructor.
target_link_options(libtokay PRIVATE -Wl,-z,now,-z,nodelete,-z,defs
	-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libtokay.map)
set_target_properties(libtokay PROPERTIES OUTPUT_NAME tokay EXPORT_NAME tokay
	SOVERSION 0 VERSION ${PROJECT_VERSION}
	LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libtokay.map)
tk_no_sanitize(libtokay)

install(TARGETS libtokay EXPORT tokay LIBRARY DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/include/tokay.h DESTINATION include)

# Both kinds of package file find the prefix from their own place, so it can be moved.
include(CMakePackageConfigHelpers)
configure_file(tokay.pc.in tokay.pc @ONLY)
write_basic_package_version_file(tokay-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tokay.pc DESTINATION lib/pkgconfig)
install(EXPORT tokay NAMESPACE tokay:: FILE tokay-config.cmake DESTINATION lib/cmake/tokay)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tokay-config-version.cmake DESTINATION lib/cmake/tokay)
