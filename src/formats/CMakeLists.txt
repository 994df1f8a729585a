tk_add_module(formats USES tk_profile tk_store tk_report tk_symbols tk_stacks iberty Threads::Threads PACKAGES libisal libzstd zlib)
tk_add_table(tk_formats import)

# The flame graph's style and script, as the initialisers of C strings.
foreach(name flame.css flame.js)
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS svg/${name})
	file(READ svg/${name} bytes HEX)
	string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
	file(CONFIGURE OUTPUT ${name}.inc CONTENT "${bytes}0\n")
endforeach()
