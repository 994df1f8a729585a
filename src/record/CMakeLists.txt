tk_add_module(record USES tk_stacks tk_store Threads::Threads)
add_dependencies(tk_record tokay-agent)
