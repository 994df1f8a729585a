# Compiles the engine to WebAssembly, for exported pages. The target tk_wasm builds just that.

option(TOKAY_WASM "Build the engine for `export --to html`, if the toolchain is there" ON)
find_program(TOKAY_WASM_CC clang)
find_file(TOKAY_XXHASH_HEADER xxhash.h)
set(work ${CMAKE_CURRENT_BINARY_DIR}/wasm)
set(target_flags --target=wasm32-wasi -mnontrapping-fptoint -msign-ext)

set(failed TRUE)
if(TOKAY_WASM AND TOKAY_WASM_CC AND TOKAY_XXHASH_HEADER)
	file(WRITE ${work}/probe.c "#include <stdlib.h>\nint main(void) { return !malloc(1); }\n")
	execute_process(COMMAND ${TOKAY_WASM_CC} ${target_flags} probe.c -o probe.wasm
		WORKING_DIRECTORY ${work} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
endif()
if(failed)
	message(NOTICE "Leaving out `export --to html`, which needs clang, lld, wasi-libc, "
		"clang's wasm32 runtime and TOKAY_WASM=ON")
	return()
endif()

# This one header, and none of the others beside it, which are for this machine.
configure_file(${TOKAY_XXHASH_HEADER} ${work}/include/xxhash.h COPYONLY)

set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources RELATIVE ${src} CONFIGURE_DEPENDS ${src}/base/*.c ${src}/profile/*.c
	${src}/analysis/*.c ${src}/report/*.c ${src}/store/*.c ${CMAKE_CURRENT_LIST_DIR}/*.c)
set(objects "")
foreach(source IN LISTS sources)
	string(REPLACE "/" "-" object ${source}.o)
	add_custom_command(OUTPUT ${work}/${object}
		COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${TOKAY_WASM_CC} ${target_flags} -std=gnu11 -O2
			-Werror=implicit-function-declaration -D_GNU_SOURCE -DNDEBUG
			"-DTOKAY_VERSION=\"${PROJECT_VERSION}\"" -I${src} -I${work}/include
			-MD -MF ${work}/${object}.d -c ${src}/${source} -o ${work}/${object}
		DEPENDS ${src}/${source}
		DEPFILE ${work}/${object}.d
		WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
		COMMENT "Compiling ${source} to WebAssembly"
		VERBATIM)
	list(APPEND objects ${work}/${object})
endforeach()

set(exports input open ask answer answer_size)
list(TRANSFORM exports PREPEND -Wl,--export=tk_wasm_)
# Without libc's long double library, strtold() traps.
add_custom_command(OUTPUT ${asset_folder}/engine.wasm
	COMMAND ${CMAKE_COMMAND} -E make_directory ${asset_folder}
	COMMAND ${TOKAY_WASM_CC} ${target_flags} -mexec-model=reactor ${exports}
		-Wl,--strip-all,--stack-first,-z,stack-size=1048576,--max-memory=4294967296
		${objects} -lc-printscan-long-double -o ${asset_folder}/engine.wasm
	DEPENDS ${objects}
	COMMENT "Linking engine.wasm"
	VERBATIM)
add_custom_target(tk_wasm DEPENDS ${asset_folder}/engine.wasm)
add_dependencies(tk_server tk_wasm)

list(APPEND assets ${asset_folder}/engine.wasm)
list(APPEND asset_flags TOKAY_HAS_WASM)
