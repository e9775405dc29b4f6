/* Whether someone else's socket is in reach, and what it is, without ever connecting to it. */
#include <unistd.h>

#include "audit/setup/inspection.h"
#include "host/privileges.h"

/* The sockets that a process listens on, by their files. */
struct served_socket {
	dev_t device;
	ino_t inode;
	const struct known_name *name; /* NULL for the sandbox's own */
	pid_t server;
};

typedef VEC(struct served_socket) served_sockets;

static bool was_found(const struct search *search, const char *path)
{
	leads_each(lead, search)
		if (lead->kind == LEAD_SOCKET && streq(basename(lead->item), basename(path)))
			return true;
	return false;
}

static void add_served(const struct search *search, pid_t pid, const struct known_name *name,
		       served_sockets *served)
{
	scoped(listeners_free) listener_list listeners = { 0 };
	scoped(string_list_free) string_list descriptors = { 0 };
	autobuffer struct buffer text = { 0 };

	proc_list_descriptors(pid, &descriptors);
	proc_read(pid, "net/unix", &text);
	unix_listeners_parse(buffer_text(&text), &listeners);
	vec_each(listener, &listeners) {
		bool wanted = (name || was_found(search, listener->name)) &&
			      descriptors_have_socket(&descriptors, listener->inode);
		autoclose int fd = wanted ? proc_open_path(pid, listener->name) : -1;
		struct stat status;

		if (fd >= 0 && fstat(fd, &status) == 0)
			*vec_push(served) =
				(struct served_socket){ status.st_dev, status.st_ino, name, pid };
	}
}

static void find_servers(const struct inspection *inspection, const struct search *search,
			 served_sockets *served)
{
	autovec pid_list everyone = { 0 };

	/* Where the PID namespace is the host's, the list may hold more than the sandbox. */
	vec_each(process, &inspection->processes)
		if (inspection->audit->subject.class != SANDBOX_UNKNOWN)
			add_served(search, process->pid, NULL, served);
	proc_list_processes(&everyone);
	vec_each(pid, &everyone) {
		autobuffer struct buffer comm = { 0 };

		if (proc_read(*pid, "comm", &comm) < 0 || !comm.size)
			continue;
		comm.data[comm.size - 1] = '\0';
		if (socket_served_by(comm.data))
			add_served(search, *pid, socket_served_by(comm.data), served);
	}
}

/* A file system that is shared with a microVM carries no connection. */
static struct reach can_connect(const struct inspection *inspection, const struct spot *spot)
{
	if (spot->beside.basis)
		return spot->beside;
	if (inspection->unix_sockets.basis && !inspection->unix_sockets.open)
		return inspection->unix_sockets;
	return reach_observed(inspection->host_kernel || inspection->passes_sockets);
}

static bool is_privileged(pid_t pid)
{
	scoped(credentials_free) struct credentials credentials = { 0 };

	return same_namespace(pid, getpid(), "user") && credentials_read(pid, &credentials) == 0 &&
	       credentials.capabilities & CAPABILITY(CAP_SYS_ADMIN);
}

/* A socket in the sandbox's own volume leads to the host only through a privileged neighbour. */
static void name_socket(struct lead *lead, const served_sockets *served)
{
	static const struct known_name agent = { "", "an SSH agent", NAME_AGENT };
	const struct stat *status = &lead->spot->status;
	bool leads_out = share_is_hosts(lead->spot->share);

	lead->name = socket_named(lead->item)
			     ?: streq(lead->item, getenv("SSH_AUTH_SOCK")) ? &agent
									   : NULL;
	vec_each(socket, served) {
		if (socket->device != status->st_dev || socket->inode != status->st_ino)
			continue;
		lead->name = socket->name ?: lead->name;
		lead->spot->write.open &= socket->name != NULL;
		leads_out = leads_out || is_privileged(socket->server);
	}
	lead->spot->write.open &= leads_out;
}

void sockets_judge(const struct inspection *inspection, struct search *search)
{
	autovec served_sockets served = { 0 };
	bool asked = false;

	for (size_t i = 0; search && i < search->lead_count; i++) {
		struct lead *lead = &search->leads[i];

		if (lead->kind != LEAD_SOCKET || !lead->spot->write.open)
			continue;
		lead->spot->write = can_connect(inspection, lead->spot);
		if (lead->spot->write.open && !asked) {
			find_servers(inspection, search, &served);
			asked = true;
		}
		name_socket(lead, &served);
	}
}
