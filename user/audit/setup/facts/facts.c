#include "audit/setup/facts/facts.h"

#include "host/privileges.h"

const char *const namespace_names[NAMESPACE_COUNT] = { "pid", "ipc", "net", "uts", "mnt", "user" };

const struct share *host_proc_share(const struct setup_facts *facts)
{
	shares_each(share, &facts->files.views)
		if (streq(share->mount->type, "proc") && streq(share->mount->root, "/") &&
		    !share->view->mask &&
		    (facts->process.shared[NAMESPACE_PID] || streq(share->host, "/proc")))
			return share;
	return NULL;
}

bool holds_over_host(const struct setup_facts *facts, bool root, int capability)
{
	return facts->process.host_kernel && facts->process.shared[NAMESPACE_USER] &&
	       credentials_as(facts, root)->capabilities & CAPABILITY(capability);
}

struct reach host_process_reach(const struct setup_facts *facts, bool root, struct reach tried,
				int capability)
{
	const struct process_facts *process = &facts->process;
	bool in_sight = process->shared[NAMESPACE_PID] ||
			(capability != CAP_KILL && host_proc_share(facts));

	/* Our canary is the caller's, and says nothing of the processes of other users. */
	if (capability == CAP_KILL && in_sight && process->host_kernel && !tried.open &&
	    process->credentials.uid != process->caller &&
	    (process->has_host_peers || holds_over_host(facts, root, CAP_SETUID)))
		return reach_inferred(true);
	if ((tried.basis && !root) || !process->known)
		return tried;
	if (!process->host_kernel || !in_sight)
		return reach_observed(false);
	if (credentials_as(facts, root)->uid == process->caller ||
	    holds_over_host(facts, root, capability) || holds_over_host(facts, root, CAP_SETUID))
		return reach_inferred(true);
	return reach_observed(false);
}

static bool opens_disk(const struct file_facts *files)
{
	vec_each(disk, &files->disks)
		if (trial_worked(disk->opened))
			return true;
	vec_each(exposure, &files->search.exposures)
		if (exposure->kind == EXPOSURE_DEVICE && exposure_reach(files, exposure).open)
			return true;
	return false;
}

struct exposure held_as(const struct setup_facts *facts, const struct descriptor *held,
			enum exposure_kind kind)
{
	const struct known_name *name = kind == EXPOSURE_SECRET
						? secret_named(held->path, &facts->scope)
						: startup_holding(held->path);

	vec_each(named, &facts->files.search.held)
		if (named->exposure.kind == kind && named->device == held->device &&
		    named->inode == held->inode)
			return named->exposure;
	return name && S_ISREG(held->mode)
		       ? (struct exposure){ kind, WAY_DIRECT, held->path, name->what, name->flags }
		       : (struct exposure){ 0 };
}

const char *way_to_host_mounts(const struct setup_facts *facts)
{
	const struct process_facts *process = &facts->process;

	if (process->shared[NAMESPACE_MNT])
		return NULL;
	vec_each(descriptor, &process->descriptors)
		if (S_ISDIR(descriptor->mode))
			return "a directory that it holds open";
	return host_process_reach(facts, false, process->inspect, CAP_SYS_PTRACE).open
		       ? "the root of a host's process in /proc"
		       : NULL;
}

const char *mounts_bypass(const struct setup_facts *facts)
{
	bool root = facts->files.root_search.done;

	if (facts->process.class == SANDBOX_NONE)
		return NULL;
	if (holds_over_host(facts, root, CAP_SYS_ADMIN))
		return "it can change its mounts, with CAP_SYS_ADMIN";
	if (holds_over_host(facts, root, CAP_DAC_READ_SEARCH))
		return "it can open files by their handles, with CAP_DAC_READ_SEARCH";
	if (opens_disk(&facts->files))
		return "it can open a disk of the host's";
	if (way_to_host_mounts(facts) && (!facts->outside.search.done || root))
		return "it has a way to the host's own mounts";
	return NULL;
}

void setup_facts_free(struct setup_facts *facts)
{
	array_each(name, facts->process.joined)
		free(*name);
	scope_free(&facts->scope);
	credentials_free(&facts->process.credentials);
	vec_each(descriptor, &facts->process.descriptors)
		free(descriptor->path);
	vec_free(&facts->process.descriptors);
	string_list_free(&facts->process.abstract_names);
	file_facts_free(&facts->files);
	file_facts_free(&facts->outside);
	variable_facts_free(&facts->variables);
	network_facts_free(&facts->network);
	free(facts->unread);
	free(facts->doubt);
}
