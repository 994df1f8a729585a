# Builds tokay.jar, for Java 8 and later. src/jvm adds this folder once it has found a JDK.
file(GLOB sources CONFIGURE_DEPENDS src/tokay/*.java)
set(jar ${PROJECT_BINARY_DIR}/share/java/tokay.jar)
add_custom_command(OUTPUT ${jar} DEPENDS ${sources} MANIFEST.MF
	COMMAND ${CMAKE_COMMAND} -E rm -rf classes
	COMMAND ${CMAKE_COMMAND} -E make_directory classes ${PROJECT_BINARY_DIR}/share/java
	COMMAND ${jdk_bin}/javac -J-XX:TieredStopAtLevel=1 --release 8 -Xlint:all,-options -d classes
		${sources}
	COMMAND ${jdk_bin}/jar cfm ${jar} ${CMAKE_CURRENT_SOURCE_DIR}/MANIFEST.MF -C classes .)
add_custom_target(tokay-jar ALL DEPENDS ${jar})
install(FILES ${jar} DESTINATION share/java)
