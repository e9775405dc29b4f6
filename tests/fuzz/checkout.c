/* The scan of a checkout, with the input as each kind of file that it reads. */
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "upstream/fuzzing/posture.h"

static char root[] = "/tmp/sandgauge-checkout-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static void remove_root(void)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const directories[] = { ".buildkite", "fuzz", "fuzz/fuzz_targets",
						   "projects", "projects/runc" };

	if (!mkdtemp(root))
		abort();
	atexit(remove_root);
	array_each(name, directories) {
		autofree char *path = xasprintf("%s/%s", root, *name);

		mkdir(path, 0700);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const files[] = { ".buildkite/pipeline.yaml",
					     "Makefile",
					     "README.md",
					     "fuzz/Cargo.toml",
					     "fuzz/fuzz_targets/one.rs",
					     "one.c",
					     "one.go",
					     "projects/runc/project.yaml",
					     "run.sh" };
	scoped(posture_free) struct posture posture = { 0 };

	array_each(name, files) {
		autofree char *path = xasprintf("%s/%s", root, *name);
		autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

		if (fd_write_all(fd, data, size) < 0)
			abort();
	}
	if (posture_scan(root, root, engine_by_name("runc"), &posture) < 0)
		abort();
	return 0;
}
