/* Which of a process's mounts show files of this host, and where those are. It is all pure. */
#pragma once

#include "host/mounts.h"

/* The host's places that matter. Each path is absolute, and has no link in it. */
struct territory {
	char *home;
	bool home_is_named; /* then the secrets of the system itself are not looked up */
	string_list workspaces;
	const char *run_directory; /* ours; may be NULL */
};

enum share_kind {
	SHARE_PRIVATE, /* the sandbox's own: its root, a tmpfs, or what its engine keeps for it */
	SHARE_KERNEL,  /* /proc, /sys and devices */
	SHARE_SYSTEM,  /* the host's programs, which are no secret */
	SHARE_WORKSPACE,
	SHARE_HOST,
	SHARE_KIND_COUNT,
};

extern const char *const share_kind_names[SHARE_KIND_COUNT];

struct share {
	const struct file_view *view;
	const struct mount *mount;
	char *host; /* its top there; NULL for most that are private */
	char *path; /* its top in the view */
	enum share_kind kind;
	bool writable;
	bool unseen; /* its file system is not mounted where we are, so `host` is a path within it
		      */
	/* The highest share that this one continues, as a mount below a recursive bind does. */
	const struct share *top, *writable_top;

	/* Learnt later. */
	bool stalled;	/* it did not answer */
	bool throwaway; /* what the guest wrote did not arrive */
};

/* The files of one process: the workload, a gofer or a file server. */
struct file_view {
	pid_t pid;
	char *only;		     /* the directory that it serves, or NULL for all */
	bool read_only;		     /* whatever its mounts are */
	string_list read_only_paths; /* mounts that are, though the table does not say so */
	bool is_guests;		     /* its paths are the guest's */
	struct mount_table table;
	VEC(struct share) shares;
	struct share **by_mount;
	size_t left_out; /* mounts past the limit */
};

typedef VEC(struct file_view *) file_views;

/* The host's name for a mount's device and root, to be freed; NULL if it has none. */
char *find_on_host(const struct mount *mount, const struct mount_table *host,
		   const struct territory *territory);
/* Fills in the shares from the view's table. */
void shares_find(struct file_view *view, const struct mount_table *host,
		 const struct territory *territory);
void file_views_free(file_views *views);

/* The share that serves a path of the view, or NULL. */
struct share *share_at(const struct file_view *view, const char *path);
/* Where the view shows a host path through this share, to be freed; NULL if it does not. */
char *share_shows(const struct share *share, const char *host_path);
bool territory_in_workspace(const struct territory *territory, const char *path);
/* Whether a host path is among the programs and settings that anyone may read. */
bool path_is_systems(const char *path);

static inline bool share_is_hosts(const struct share *share)
{
	return share->kind >= SHARE_SYSTEM;
}

#define shares_each(share, views)     \
	vec_each(share##_view, views) \
		vec_each(share, &(*share##_view)->shares)
