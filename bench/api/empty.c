// The least that a call into a shared library can cost.
__attribute__((visibility("default"))) void empty_push(void *scope, void *site)
{
}

__attribute__((visibility("default"))) void empty_pop(void *scope)
{
}
