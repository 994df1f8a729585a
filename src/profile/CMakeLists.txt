tk_add_module(profile USES tk_base)
# These are loops over long columns, which -O2 does not vectorise.
set_source_files_properties(validate.c samples.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
