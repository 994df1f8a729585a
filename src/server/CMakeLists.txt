tk_add_module(server USES tk_report tk_store tk_code ${CMAKE_DL_LIBS} PACKAGES zlib)
# Only its header: see microhttpd.h.
pkg_check_modules(microhttpd REQUIRED libmicrohttpd>=0.9.71)
target_include_directories(tk_server SYSTEM PRIVATE ${microhttpd_INCLUDE_DIRS})
target_compile_definitions(tk_server PRIVATE TOKAY_VERSION="${PROJECT_VERSION}")

# Each of these builds its files in `asset_folder` and lists them in `assets`, or says why it cannot.
set(asset_folder ${PROJECT_BINARY_DIR}/viewer/assets)
set(assets "")
set(asset_flags TOKAY_ASSET_FOLDER="${asset_folder}")
include(page.cmake)
include(wasm/wasm.cmake)
set_source_files_properties(assets.c PROPERTIES
	OBJECT_DEPENDS "${assets}" COMPILE_DEFINITIONS "${asset_flags}")
