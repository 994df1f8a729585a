# These files become part of the agent. Only the JDK's headers are needed, so one build serves every
# JDK.
find_program(TOKAY_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin)
if(TOKAY_JAVAC)
	file(REAL_PATH ${TOKAY_JAVAC} javac)
	cmake_path(GET javac PARENT_PATH jdk_bin)
	find_path(TOKAY_JNI_HEADERS jvmti.h PATHS ${jdk_bin}/../include NO_DEFAULT_PATH)
endif()
if(NOT TOKAY_JNI_HEADERS)
	message(NOTICE "No JDK was found, so Java's running frames and tokay.jar are left out.")
	return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(tokay-agent PRIVATE ${sources})
target_include_directories(tokay-agent SYSTEM PRIVATE ${TOKAY_JNI_HEADERS} ${TOKAY_JNI_HEADERS}/linux)
add_subdirectory(${PROJECT_SOURCE_DIR}/bindings/java ${PROJECT_BINARY_DIR}/bindings/java)
