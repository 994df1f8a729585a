# Builds the viewer's page with npm and esbuild, in a copy of viewer/, so that the checkout stays
# clean. Packages are fetched only when package-lock.json changes.

option(TOKAY_VIEWER "Build the viewer's page, if Node is there" ON)
find_program(TOKAY_NODE NAMES node nodejs)
find_program(TOKAY_NPM npm)
execute_process(COMMAND ${TOKAY_NODE} -p process.versions.node OUTPUT_VARIABLE node_version)
if(NOT TOKAY_VIEWER OR NOT TOKAY_NPM OR NOT node_version VERSION_GREATER_EQUAL 18)
	message(NOTICE "Leaving out the viewer's page, which needs Node 18, npm and TOKAY_VIEWER=ON")
	return()
endif()

# Adds a target that installs the packages of the folder FROM in the folder COPY.
function(tk_add_npm_packages target from copy)
	set(manifests "")
	foreach(name package.json package-lock.json)
		# This copies only what has changed, so a fresh checkout fetches nothing.
		configure_file(${from}/${name} ${copy}/${name} COPYONLY)
		list(APPEND manifests ${copy}/${name})
	endforeach()
	add_custom_command(OUTPUT ${copy}/installed
		COMMAND ${TOKAY_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit
			--no-fund --no-update-notifier --loglevel=error
		COMMAND ${CMAKE_COMMAND} -E touch installed
		DEPENDS ${manifests}
		WORKING_DIRECTORY ${copy}
		COMMENT "Fetching the packages of ${from}")
	add_custom_target(${target} DEPENDS ${copy}/installed)
endfunction()

set(from ${PROJECT_SOURCE_DIR}/viewer)
set(copy ${PROJECT_BINARY_DIR}/viewer)
tk_add_npm_packages(tk_page_packages ${from} ${copy})
add_dependencies(tk_server tk_page_packages)

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${from}/src/*)
set(page_files build.mjs icon.svg index.html tsconfig.json)
list(TRANSFORM page_files PREPEND ${from}/)
set(page index.html viewer.js viewer.css icon.svg)
list(TRANSFORM page PREPEND ${asset_folder}/)
add_custom_command(OUTPUT ${page}
	COMMAND ${CMAKE_COMMAND} -E rm -rf src
	COMMAND ${CMAKE_COMMAND} -E copy_directory ${from}/src src
	COMMAND ${CMAKE_COMMAND} -E copy ${page_files} .
	COMMAND ${TOKAY_NODE} build.mjs ${asset_folder}
	DEPENDS ${copy}/installed ${page_sources} ${page_files}
	WORKING_DIRECTORY ${copy}
	COMMENT "Building the viewer's page")

list(APPEND assets ${page})
list(APPEND asset_flags TOKAY_HAS_PAGE)
