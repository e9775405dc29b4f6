/* Whether someone else's socket is in reach, and what it is, without ever connecting to it. */
#include <unistd.h>

#include "audit/setup/inspection.h"

/* The sockets that a process listens on, by their files. */
struct served_socket {
	dev_t device;
	ino_t inode;
	const struct known_name *name; /* NULL for the sandbox's own */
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
		autofree char *path = xasprintf("/proc/%d/root%s", pid, listener->name);
		struct stat status;

		if ((name || was_found(search, listener->name)) &&
		    descriptors_have_socket(&descriptors, listener->inode) &&
		    stat(path, &status) == 0)
			*vec_push(served) =
				(struct served_socket){ status.st_dev, status.st_ino, name };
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

static void name_socket(struct lead *lead, const served_sockets *served)
{
	static const struct known_name agent = { "", "an SSH agent", NAME_AGENT };
	const struct stat *status = &lead->spot->status;

	lead->name = socket_named(lead->item)
			     ?: streq(lead->item, getenv("SSH_AUTH_SOCK")) ? &agent
									   : NULL;
	vec_each(socket, served) {
		if (socket->device != status->st_dev || socket->inode != status->st_ino)
			continue;
		lead->name = socket->name ?: lead->name;
		lead->spot->write.open &= socket->name != NULL;
	}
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
