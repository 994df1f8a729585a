# Without a JDK, the tests skip.
tk_add_tests()
if(NOT TARGET tokay-jar)
	return()
endif()

file(GLOB sources CONFIGURE_DEPENDS programs/*.java)
set(classes ${PROJECT_BINARY_DIR}/tests/programs/jvm)
set(jar ${PROJECT_BINARY_DIR}/share/java/tokay.jar)
add_custom_command(OUTPUT ${classes}/Work.class DEPENDS ${sources} tokay-jar ${jar}
	COMMAND ${TOKAY_JAVAC} -J-XX:TieredStopAtLevel=1 --release 17 -cp ${jar} -d ${classes} ${sources})
add_custom_target(jvm_classes ALL DEPENDS ${classes}/Work.class)
