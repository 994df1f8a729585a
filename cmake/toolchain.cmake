# Compiler settings, and a build tree that has the installed layout.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

# tokay finds its agent from its own path, so the same code serves a build tree and any prefix.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers)
# A sanitized build is optimised less, which gives false warnings.
if(TOKAY_WERROR AND NOT TOKAY_SANITIZE)
	add_compile_options(-Werror)
endif()
add_link_options(-Wl,--as-needed)

# Where ./dev deps puts the programs that the distribution lacks.
list(PREPEND CMAKE_PROGRAM_PATH ${PROJECT_SOURCE_DIR}/build/tools/bin)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(TOKAY_SANITIZE)
	set(sanitized "$<NOT:$<BOOL:$<TARGET_PROPERTY:TK_UNSANITIZED>>>")
	# Using a null pointer faults anyway, and checks for it are slow to compile.
	set(flags -fsanitize=${TOKAY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
		-Og -UNDEBUG -fno-sanitize=null)
	add_compile_options("$<${sanitized}:${flags}>")
	add_link_options("$<${sanitized}:-fsanitize=${TOKAY_SANITIZE}>")
endif()

# tk_no_sanitize(TARGET...)
# For code that is loaded into other programs, and for the programs that tests record: a sanitizer's
# runtime must be the first thing in its process, and changes stacks, signals and timing.
function(tk_no_sanitize)
	set_target_properties(${ARGN} PROPERTIES TK_UNSANITIZED ON)
endfunction()
