# What `./dev package` makes: a Debian package, and a tarball that works wherever it is unpacked.

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/tokay)
install(DIRECTORY docs DESTINATION share/doc/tokay)

# The libraries that tokay loads only when it needs them, which dpkg-shlibdeps cannot see.
set(loaded_packages "")
foreach(name microhttpd curl debuginfod capstone)
	find_library(TOKAY_LIBRARY_${name} ${name})
	file(REAL_PATH "${TOKAY_LIBRARY_${name}}" path)
	get_filename_component(path ${path} NAME)
	execute_process(COMMAND dpkg-query --search "*/${path}" OUTPUT_VARIABLE owner ERROR_QUIET)
	string(REGEX MATCH "^[^:]+" owner "${owner}")
	list(APPEND loaded_packages ${owner})
endforeach()
list(JOIN loaded_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME tokay-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The tokay maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "timeline profiler for Linux")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
	"Samples every thread of any program, without privilege or a rebuild, and shows
native, JVM and label frames, waits and jank, in a terminal or an offline viewer.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libc6-dbg)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
	OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES bin/tokay)
include(CPack)
