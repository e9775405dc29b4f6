#include "adapters/drivers/microvm/initramfs.h"

#include <sys/stat.h>

#include "probes/agent_protocol.h"
#include "sandbox/probe_image.h"

#define CONSOLE_MAJOR 5
#define CONSOLE_MINOR 1

/* Each comes after those that it needs. */
static const char *const virtiofs_modules[] = {
	"drivers/virtio/virtio_ring",
	"drivers/virtio/virtio",
	"drivers/virtio/virtio_mmio",
	"drivers/virtio/virtio_pci_legacy_dev",
	"drivers/virtio/virtio_pci_modern_dev",
	"drivers/virtio/virtio_pci",
	"fs/fuse/fuse",
	"fs/fuse/virtiofs",
};

struct entry {
	const char *path;
	mode_t mode;
	const void *data;
	size_t size;
	unsigned int major, minor;
};

static void append_padded(struct buffer *archive, const void *data, size_t size)
{
	buffer_append(archive, data ?: "", size);
	buffer_append(archive, "\0\0\0", -archive->size % 4);
}

/* The "newc" format of cpio. The entry's place in the archive serves as its inode number. */
static void add_entry(struct buffer *archive, struct entry entry)
{
	const char *name = entry.path + (*entry.path == '/');
	size_t name_size = strlen(name) + 1;
	/* inode, mode, user, group, links, time, size, device (2), node (2), name size, checksum */
	const unsigned int fields[] = {
		archive->size + 1, entry.mode,	0,	   0, 1, 0, entry.size, 0, 0,
		entry.major,	   entry.minor, name_size, 0
	};

	buffer_printf(archive, "070701");
	array_each(field, fields)
		buffer_printf(archive, "%08X", *field);
	append_padded(archive, name, name_size);
	append_padded(archive, entry.data, entry.size);
}

static int add_modules(const struct guest_kernel *kernel, struct buffer *archive)
{
	add_entry(archive, (struct entry){ AGENT_MODULES, S_IFDIR | 0755 });
	for (size_t i = 0; i < ARRAY_SIZE(virtiofs_modules); i++) {
		autofree char *path = xasprintf(AGENT_MODULES "/%02zu.ko", i);
		autobuffer struct buffer module = { 0 };

		TRY(guest_kernel_read_module(kernel, virtiofs_modules[i], &module));
		if (module.size)
			add_entry(archive,
				  (struct entry){ path, S_IFREG | 0644, module.data, module.size });
	}
	return 0;
}

int initramfs_build(const struct guest_kernel *kernel, bool host_tools, struct buffer *archive)
{
	struct entry init = { AGENT_PROGRAM, S_IFREG | 0755 };

	init.data = probe_image(&init.size);
	add_entry(archive, init);
	add_entry(archive, (struct entry){ "/dev", S_IFDIR | 0755 });
	add_entry(archive, (struct entry){ "/dev/console", S_IFCHR | 0600, .major = CONSOLE_MAJOR,
					   .minor = CONSOLE_MINOR });
	if (host_tools)
		TRY(add_modules(kernel, archive));
	add_entry(archive, (struct entry){ "TRAILER!!!" });
	return 0;
}
