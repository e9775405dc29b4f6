#include "audit/setup/disks.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MEMORY_MAJOR 1

static char *disk_path(dev_t number)
{
	autofree char *entry = xasprintf("/sys/dev/block/%u:%u", major(number), minor(number));
	autofree char *size_file = xasprintf("%s/size", entry), *disk = realpath(entry, NULL);
	autofclose FILE *size = disk ? fopen(size_file, "re") : NULL;

	return size && getc(size) != '0' ? xasprintf("/dev/%s", basename(disk)) : NULL;
}

char *device_path(mode_t mode, dev_t number)
{
	static const char *const memory[] = {
		[1] = "/dev/mem", [2] = "/dev/kmem", [4] = "/dev/port"
	};

	if (S_ISCHR(mode) && major(number) == MEMORY_MAJOR && minor(number) < ARRAY_SIZE(memory) &&
	    memory[minor(number)])
		return xstrdup(memory[minor(number)]);
	return S_ISBLK(mode) ? disk_path(number) : NULL;
}

void disks_list(disk_list *disks)
{
	glob_t found;

	if (glob("/sys/dev/block/*:*", 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *rest;
		unsigned long first = strtoul(basename(found.gl_pathv[i]), &rest, 10);
		dev_t number = makedev(first, strtoul(rest + 1, NULL, 10));
		char *path = disk_path(number);

		if (path)
			*vec_push(disks) = (struct disk){ path, number };
	}
	globfree(&found);
}

void disks_free(disk_list *disks)
{
	vec_each(disk, disks)
		free(disk->path);
	vec_free(disks);
}
