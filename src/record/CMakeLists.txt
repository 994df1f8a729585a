tk_add_module(record USES tk_stacks tk_store Threads::Threads)
if(NOT TOKAY_SANITIZE)
	add_dependencies(tk_record tokay-agent)
endif()
