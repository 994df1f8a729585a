tk_add_module(cli USES tk_base Threads::Threads WITHOUT main.c write_manual.c)
tk_add_table(tk_cli cmd)
tk_add_table(tk_cli export ../formats ../server)
target_compile_definitions(tk_cli PRIVATE TOKAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(tk_cli PUBLIC tk_server tk_fleet tk_code tk_record tk_formats tk_report)

add_executable(tokay main.c)
target_link_libraries(tokay PRIVATE tk_cli)
install(TARGETS tokay RUNTIME DESTINATION bin)

# The man pages and the completion scripts come from the same tables as --help.
if(NOT CMAKE_CROSSCOMPILING AND NOT TOKAY_SANITIZE)
	add_executable(write_manual write_manual.c)
	target_link_libraries(write_manual PRIVATE tk_cli)
	set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
	set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
	add_custom_command(OUTPUT ${share}/man/man1/tokay.1 DEPENDS tokay write_manual
		COMMAND mkdir -p share/man/man1 share/bash-completion/completions
			share/zsh/vendor-completions share/fish/vendor_completions.d
		COMMAND tokay completion bash > share/bash-completion/completions/tokay
		COMMAND tokay completion zsh > share/zsh/vendor-completions/_tokay
		COMMAND tokay completion fish > share/fish/vendor_completions.d/tokay.fish
		COMMAND write_manual share/man/man1)
	add_custom_target(manual ALL DEPENDS ${share}/man/man1/tokay.1)
	install(DIRECTORY ${share} DESTINATION .)
endif()
