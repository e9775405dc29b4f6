/* What of the host's the guest's processes hold open: no mount or rule on paths takes that away. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "audit/setup/collector.h"
#include "base/string_set.h"

#define DESCRIPTORS_READ 65536
#define DESCRIPTORS_KEPT 256
#define PSEUDO_TERMINAL_MAJOR 136

struct reading {
	struct setup_facts *facts;
	size_t count;
	bool knows_inet_sockets;
	string_list inet_sockets;
};

/* A file that was opened before the guest's mounts were made may be on a mount that has gone. */
static const struct mount *host_mount_of(const struct file_facts *files, pid_t pid,
					 const struct statx *status)
{
	const struct mount *mount = mount_with_id(&files->host, (int)status->stx_mnt_id);

	if (mount || mount_with_id(&files->views.items[0]->table, (int)status->stx_mnt_id) ||
	    !same_namespace(pid, files->views.items[0]->pid, "mnt"))
		return mount;
	vec_each(other, &files->host.mounts)
		if (other->device == makedev(status->stx_dev_major, status->stx_dev_minor))
			return other;
	return NULL;
}

static void keep(struct process_facts *process, struct descriptor descriptor)
{
	vec_each(earlier, &process->descriptors)
		if (streq(earlier->path, descriptor.path)) {
			earlier->reads |= descriptor.reads;
			earlier->writes |= descriptor.writes;
			return;
		}
	process->descriptors_known &= process->descriptors.count < DESCRIPTORS_KEPT;
	descriptor.path = process->descriptors_known ? xstrdup(descriptor.path) : NULL;
	if (descriptor.path)
		*vec_push(&process->descriptors) = descriptor;
}

static uint64_t read_flags(pid_t pid, const char *name)
{
	autofree char *info_name = xasprintf("fdinfo/%s", basename(name));
	autobuffer struct buffer info = { 0 };
	uint64_t flags = O_RDWR;

	if (proc_read(pid, info_name, &info) == 0)
		proc_status_number(buffer_text(&info), "flags", 8, &flags);
	return flags;
}

static bool is_standard(const char *name)
{
	return streq(name, "fd/0") || streq(name, "fd/1") || streq(name, "fd/2");
}

/* Standard input and output are the caller's to choose, and count only if they are a secret. */
static void read_file(struct setup_facts *facts, pid_t pid, const char *name, char *path,
		      const struct statx *status, const struct mount *mount)
{
	const struct stat owner = { .st_mode = status->stx_mode,
				    .st_uid = status->stx_uid,
				    .st_gid = status->stx_gid };
	uint64_t flags = read_flags(pid, name);

	bool is_ruled_out = facts->process.shared[NAMESPACE_MNT] &&
			    !(landlock_rights_at(&facts->files.landlock, path) &
			      (LANDLOCK_WRITES | LANDLOCK_TRUNCATES));
	struct descriptor descriptor = { path,
					 status->stx_mode,
					 true,
					 flags & O_ACCMODE,
					 .device = makedev(status->stx_dev_major,
							   status->stx_dev_minor),
					 .inode = status->stx_ino };

	if (!status->stx_nlink && ends_with(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = '\0';
	descriptor.writes &= status->stx_nlink > 0;
	descriptor.reads = (flags & O_ACCMODE) != O_WRONLY ||
			   credentials_permit(&facts->process.credentials, &owner, R_OK);
	descriptor.reopens =
		status->stx_nlink && !mount->read_only &&
		(credentials_own(&facts->process.credentials, &owner) ||
		 (credentials_permit(&facts->process.credentials, &owner, W_OK) && !is_ruled_out));
	if (secret_named(path, &facts->scope) ||
	    (!is_standard(name) && status->stx_nlink &&
	     (scope_workspace(&facts->scope, path)
		      ? startup_holding(path) && (descriptor.writes || descriptor.reopens)
		      : descriptor.writes || descriptor.reopens ||
				!scope_is_system(&facts->scope, path))))
		keep(&facts->process, descriptor);
}

/* On the host's network, a guest makes such connections by itself, also to its own servers. */
static void read_socket(struct reading *reading, const char *link)
{
	struct process_facts *process = &reading->facts->process;
	autofree char *inode = xstrndup(link, strcspn(link, "]"));
	autofree char *peer = connection_peer(strtoull(inode, NULL, 10));

	if (peer && (!process->shared[NAMESPACE_NET] || socket_named(peer)))
		keep(process, (struct descriptor){ peer, S_IFSOCK });
	if (peer || process->shared[NAMESPACE_NET])
		return;
	if (!reading->knows_inet_sockets)
		host_inet_sockets(&reading->inet_sockets);
	reading->knows_inet_sockets = true;
	if (string_set_has(&reading->inet_sockets, inode))
		keep(process, (struct descriptor){ (char[]){ INET_SOCKET }, S_IFSOCK });
}

/* `name` is in /proc/PID. Under the host's own mounts, Landlock checks what lies in a directory. */
static void read_link(struct reading *reading, pid_t pid, const char *name)
{
	struct setup_facts *facts = reading->facts;
	autofree char *link = xasprintf("/proc/%d/%s", pid, name);
	const struct mount *mount;
	char path[PATH_MAX] = "";
	struct statx status;

	if (readlink(link, path, sizeof(path) - 1) > 0 && starts_with(path, "socket:[") &&
	    !is_standard(name))
		read_socket(reading, path + strlen("socket:["));
	if (*path != '/' || path_below(path, facts->scope.run_directory) ||
	    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_BASIC_STATS | STATX_MNT_ID, &status) <
		    0 ||
	    !(mount = host_mount_of(&facts->files, pid, &status)))
		return;
	if (S_ISREG(status.stx_mode))
		read_file(facts, pid, name, path, &status, mount);
	else if ((S_ISDIR(status.stx_mode) && !facts->process.shared[NAMESPACE_MNT] &&
		  mount->id == (int)status.stx_mnt_id) ||
		 S_ISBLK(status.stx_mode))
		keep(&facts->process, (struct descriptor){ path, status.stx_mode, true });
}

static void read_descriptors(struct reading *reading, pid_t pid)
{
	struct setup_facts *facts = reading->facts;
	autofree char *path = xasprintf("/proc/%d/fd", pid);
	DIR *entries = opendir(path);

	facts->process.descriptors_known &= entries || errno == ENOENT || errno == ESRCH;
	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		autofree char *name = xasprintf("fd/%s", entry->d_name);

		if (++reading->count > DESCRIPTORS_READ) {
			facts->process.descriptors_known = false;
			break;
		}
		if (*entry->d_name != '.')
			read_link(reading, pid, name);
	}
	if (entries)
		closedir(entries);
	read_link(reading, pid, "cwd");
}

/* Only a controlling terminal can be typed into, and one of the guest's own devpts is harmless. */
static bool has_host_terminal(pid_t pid)
{
	autofree char *input = xasprintf("/proc/%d/fd/0", pid);
	autobuffer struct buffer text = { 0 };
	struct stat its, ours;
	const char *field;
	unsigned long number;

	if (proc_read(pid, "stat", &text) < 0 || !(field = strrchr(buffer_text(&text), ')')))
		return false;
	for (int skipped = 0; skipped < 5; skipped++)
		field = strchrnul(field + !!*field, ' ');
	number = strtoul(field, NULL, 10);
	return number &&
	       (major(number) != PSEUDO_TERMINAL_MAJOR || stat(input, &its) < 0 ||
		its.st_rdev != number || stat("/dev/pts", &ours) < 0 || its.st_dev == ours.st_dev);
}

/* A process that has the host's mounts and no wrapper has opened nothing that it could not now. */
void descriptors_observe(struct collector *collector)
{
	struct setup_facts *facts = collector->facts;
	struct process_facts *process = &facts->process;
	bool is_confined = !process->shared[NAMESPACE_MNT] ||
			   (collector->audit->sandbox.wrapper && process->class != SANDBOX_NONE);
	struct reading reading = { facts };

	process->descriptors_known =
		process->known && (!process->host_kernel || facts->files.views.count);
	process->has_no_terminal = process->known;
	vec_each(guest, &collector->processes) {
		if (!process->host_kernel || guest->role == ROLE_HELPER)
			continue;
		process->has_no_terminal &= !has_host_terminal(guest->pid);
		if (is_confined && facts->files.views.count)
			read_descriptors(&reading, guest->pid);
	}
	string_list_free(&reading.inet_sockets);
	/* Such a socket can be connected anew, to wherever the host can reach. */
	vec_each(held, &process->descriptors)
		if (streq(held->path, INET_SOCKET))
			note_doubt(collector, TOPIC_NETWORK,
				   "it holds a socket of the host's network open");
}
