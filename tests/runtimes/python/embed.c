// embed LIBRARY CODE: loads a Python with dlopen, and runs the code in it.
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	((void (*)(void))dlsym(python, "Py_Initialize"))();
	int failed = ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(argv[2]);
	return ((int (*)(void))dlsym(python, "Py_FinalizeEx"))() || failed;
}
