#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static int resolve(struct library *library)
{
	void *handle = dlopen(library->soname, RTLD_NOW | RTLD_LOCAL);

	library->loaded = handle;
	for (size_t i = 0; library->loaded && i < library->count; i++) {
		void *address = dlsym(handle, library->functions[i].name);

		memcpy(library->functions[i].pointer, &address, sizeof(address));
		library->loaded = address;
	}
	if (library->loaded)
		return 0;
	return fail_host(ELIBACC, "%s needs %s; install the package that has it (%s)",
			 library->purpose, library->soname, dlerror());
}

int library_load(struct library *library)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int rc;

	pthread_mutex_lock(&lock);
	rc = library->loaded ? 0 : resolve(library);
	pthread_mutex_unlock(&lock);
	return rc;
}
