# One static library for each folder of src/.

# Adds every folder of DIRECTORY that has a CMakeLists.txt.
function(tk_add_subdirectories directory)
	file(GLOB lists CONFIGURE_DEPENDS ${directory}/*/CMakeLists.txt)
	foreach(list IN LISTS lists)
		get_filename_component(folder ${list} DIRECTORY)
		add_subdirectory(${folder})
	endforeach()
endfunction()

# tk_add_module(NAME [USES target...] [PACKAGES pkg-config-name...] [WITHOUT file...])
# Builds the C files in and below the current folder as tk_NAME.
function(tk_add_module name)
	cmake_parse_arguments(arg "" "" "USES;PACKAGES;WITHOUT" ${ARGN})
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
	foreach(file IN LISTS arg_WITHOUT)
		list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${file})
	endforeach()
	add_library(tk_${name} STATIC ${sources})
	target_include_directories(tk_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
	target_link_libraries(tk_${name} PUBLIC ${arg_USES})
	if(arg_PACKAGES)
		pkg_check_modules(${name}_packages REQUIRED IMPORTED_TARGET GLOBAL ${arg_PACKAGES})
		target_link_libraries(tk_${name} PUBLIC PkgConfig::${name}_packages)
	endif()
endfunction()

# tk_add_table(TARGET PREFIX)
# Writes PREFIX_table.inc, with a line "ROW(name)" for each PREFIX_name.c in and below the current
# folder, so that adding a command or a format is adding one file.
function(tk_add_table target prefix)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${prefix}_*.c)
	set(rows "")
	foreach(source IN LISTS sources)
		get_filename_component(name ${source} NAME_WE)
		string(REGEX REPLACE "^${prefix}_" "" name ${name})
		string(APPEND rows "ROW(${name})\n")
	endforeach()
	file(CONFIGURE OUTPUT ${prefix}_table.inc CONTENT "${rows}")
	target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
