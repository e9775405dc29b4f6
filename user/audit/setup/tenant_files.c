/* What a tenant has mounted or open, from /proc. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "audit/setup/census.h"
#include "audit/setup/collector.h"
#include "audit/setup/gvisor.h"
#include "base/json_lookup.h"

#define HOLDING_LIMIT 10000

struct reader {
	struct tenancy *tenancy;
	size_t index, count;
	const struct mount_table *host;
};

static struct tenant *tenant_of(const struct reader *reader)
{
	return &reader->tenancy->tenants.items[reader->index];
}

static printf_like(2) void note_unknown(const struct reader *reader, const char *format, ...)
{
	autofree char *why = formatted(format);

	if (!tenant_of(reader)->unread)
		tenant_of(reader)->unread = xasprintf("%s: %s", tenant_of(reader)->name, why);
}

/* Takes its strings. */
static void hold(struct reader *reader, struct holding holding)
{
	holding.tenant = reader->index;
	*vec_push(&reader->tenancy->holdings) = holding;
	if (++reader->count == HOLDING_LIMIT)
		note_unknown(reader, "it has more than %d mounts and files", HOLDING_LIMIT);
}

static void hold_path(struct reader *reader, const struct mount *mount, const char *path, pid_t pid,
		      bool writes)
{
	struct mount part = *mount;
	autofree char *name = NULL;

	part.root = mount_inner_path(mount, path);
	name = find_on_host(&part, reader->host, &(struct scope){ .home = "/nonexistent" });
	hold(reader,
	     (struct holding){ mount->device, part.root, 0, take(name) ?: xstrdup(path),
			       xasprintf("/proc/%d/root%s", pid ?: getpid(), path), writes });
}

static void hold_host_path(struct reader *reader, const char *path, bool writes)
{
	const struct mount *mount = *path == '/' ? mount_at(reader->host, path) : NULL;

	if (mount)
		hold_path(reader, mount, path, 0, writes);
}

/* No file system of the kernel's holds a tenant's files. Masks are mounts of /dev/null. */
static bool holds_files(const struct mount *mount)
{
	return !mount->deleted &&
	       !is_one_of(mount->type, "proc", "sysfs", "devtmpfs", "devpts", "cgroup", "cgroup2",
			  "mqueue", "nsfs", "autofs", "binfmt_misc", "securityfs", "debugfs",
			  "tracefs", "bpf", "pstore", "fusectl", "configfs");
}

static void hold_layers(struct reader *reader, const struct mount *mount, bool writes)
{
	scoped(string_list_free) string_list lower = { 0 };
	autofree char *upper = NULL;

	overlay_layers_parse(mount->options, &lower, &upper);
	if (upper)
		hold_host_path(reader, upper, writes);
	vec_each(layer, &lower)
		hold_host_path(reader, *layer, false);
}

/* `only` is the directory that the process serves, or NULL for all that it sees. */
static void hold_mounts(struct reader *reader, pid_t pid, const char *only, bool read_only,
			const string_list *read_only_paths)
{
	scoped(mount_table_free) struct mount_table table = { 0 };
	const struct mount *host_root = mount_at(reader->host, "/");

	if (mount_table_read(pid, &table) < 0)
		return note_unknown(reader, "its mounts cannot be read");
	vec_each(mount, &table.mounts) {
		const char *top = only && mount_at(&table, only) == mount ? only : mount->path;
		bool writes = !mount->read_only && !read_only &&
			      !(read_only_paths && string_list_has(read_only_paths, mount->path));

		if (reader->count >= HOLDING_LIMIT || !holds_files(mount) ||
		    mount_at(&table, top) != mount || (only && !path_below(top, only)))
			continue;
		tenant_of(reader)->mounts_host_root |= !streq(top, "/") &&
						       streq(mount->root, "/") && host_root &&
						       mount->device == host_root->device;
		hold_path(reader, mount, top, pid, writes);
		if (streq(mount->type, "overlay") && streq(mount->root, "/") &&
		    streq(top, mount->path))
			hold_layers(reader, mount, writes);
	}
}

/* The Sentry holds the guest to the spec's user, which the gofer's own credentials then become. */
static void hold_gofers_mounts(struct reader *reader, const pid_list *members)
{
	struct tenant *tenant = tenant_of(reader);
	autovec pid_list gofers = { 0 };

	gvisor_find_gofers(tenant->pid, members, &gofers);
	credentials_free(&tenant->credentials);
	tenant->credentials = (struct credentials){ 0 };
	if (!gofers.count || credentials_read(*gofers.items, &tenant->credentials) < 0)
		note_unknown(reader, "its gofer was not found");
	vec_each(gofer, &gofers) {
		struct file_view view = { *gofer };

		gvisor_read_spec(&view, gofers.count == 1 ? &tenant->credentials : NULL);
		hold_mounts(reader, *gofer, NULL, false, &view.read_only_paths);
		string_list_free(&view.read_only_paths);
		string_list_free(&view.covered_paths);
	}
}

/* A log is opened only to write, and the first three descriptors are its starter's. */
static void hold_open_file(struct reader *reader, pid_t pid, int number,
			   const struct mount_table *table)
{
	autofree char *link = xasprintf("/proc/%d/fd/%d", pid, number);
	autofree char *name = xasprintf("fdinfo/%d", number);
	autobuffer struct buffer info = { 0 };
	char path[PATH_MAX] = "";
	const struct mount *mount;
	uint64_t flags, mount_id;
	struct statx status;
	bool writes;

	if (number <= STDERR_FILENO || readlink(link, path, sizeof(path) - 1) < 0 || *path != '/' ||
	    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) < 0 ||
	    !(S_ISREG(status.stx_mode) || S_ISBLK(status.stx_mode)) ||
	    proc_read(pid, name, &info) < 0 ||
	    !proc_status_number(buffer_text(&info), "flags", 8, &flags) ||
	    !proc_status_number(buffer_text(&info), "mnt_id", 10, &mount_id) ||
	    (flags & O_ACCMODE) == O_WRONLY)
		return;
	writes = (flags & O_ACCMODE) == O_RDWR;
	mount = mount_with_id(table, (int)mount_id);
	if (S_ISREG(status.stx_mode) && mount && status.stx_nlink)
		hold_path(reader, mount, path, pid, writes);
	/* The jailer gives each VMM a hard link, and a disk has a node in each jail. */
	hold(reader,
	     (struct holding){ S_ISBLK(status.stx_mode)
				       ? makedev(status.stx_rdev_major, status.stx_rdev_minor)
				       : makedev(status.stx_dev_major, status.stx_dev_minor),
			       xstrdup(""), S_ISBLK(status.stx_mode) ? UINT64_MAX : status.stx_ino,
			       xstrdup(mount && status.stx_nlink && S_ISREG(status.stx_mode)
					       ? reader->tenancy->holdings
							 .items[reader->tenancy->holdings.count - 1]
							 .name
					       : path),
			       take(link), writes });
}

static void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

static void hold_disks(struct reader *reader, pid_t pid)
{
	scoped(mount_table_free) struct mount_table table = { 0 };
	autofree char *path = xasprintf("/proc/%d/fd", pid);
	scoped(close_directory) DIR *descriptors = opendir(path);

	if (!descriptors || mount_table_read(pid, &table) < 0)
		return note_unknown(reader, "its open files cannot be read");
	for (const struct dirent *entry;
	     (entry = readdir(descriptors)) && reader->count < HOLDING_LIMIT;)
		hold_open_file(reader, pid, (int)strtol(entry->d_name, NULL, 10), &table);
}

static void hold_vmms_files(struct reader *reader, const pid_list *members)
{
	scoped(vmm_devices_free) struct vmm_devices vmm = { 0 };
	pid_t pid = tenant_of(reader)->pid;

	hold_disks(reader, pid);
	vmm_devices_read(pid, members ?: &(pid_list){ 0 }, &vmm);
	if (vmm.unknown_shares)
		note_unknown(reader, "what its VMM shares cannot be read from the host");
	vec_each(served, &vmm.directories) {
		autofree char *only = served_path(served, pid);

		hold_mounts(reader, served->server, only, served->read_only, NULL);
	}
}

void tenant_read_holdings(struct tenancy *tenancy, size_t index, const pid_list *members,
			  const struct mount_table *host)
{
	struct reader reader = { tenancy, index, .host = host };
	const struct tenant *tenant = tenant_of(&reader);

	if (tenant->class == SANDBOX_MICROVM)
		hold_vmms_files(&reader, members);
	else if (tenant->class == SANDBOX_USERSPACE_KERNEL)
		hold_gofers_mounts(&reader, members);
	else
		hold_mounts(&reader, tenant->pid, NULL, false, NULL);
}
