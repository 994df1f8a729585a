tk_add_module(symbols USES tk_profile Threads::Threads ${CMAKE_DL_LIBS}
	PACKAGES libdw libelf libisal liblzma libzstd)
