/* Which of a process's mounts show files of this host, and where those are. */
#pragma once

#include "audit/setup/facts/scope.h"

struct trial;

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
	bool unseen; /* the host has not mounted its file system, and `host` is a path in that */
	/* The highest share that this one continues, as a mount below a recursive bind does. */
	const struct share *top, *writable_top;
	const struct share *covers; /* the host's share of which it hides a part, or NULL */

	/* What the guest showed. */
	const struct trial *remount;
	bool throwaway; /* what it wrote did not arrive */
};

/* The files of one process, such as the workload or a file server; or those under one mount. */
struct file_view {
	pid_t pid;		     /* 0 where they are opened by their paths on the host */
	char *only;		     /* the directory that it serves, or NULL for all */
	bool read_only;		     /* whatever its mounts are */
	string_list read_only_paths; /* mounts that are, though the table does not say so */
	string_list covered_paths;   /* by mounts that only its guest's own kernel has */
	bool has_loose_mounts; /* its own kernel's may be lifted or reordered, after any trial */
	bool is_guests;	       /* its paths are the guest's */
	const struct share *overlay; /* of which it is a layer, or NULL */
	const struct share *mask;    /* that hides it, or NULL */
	const struct trial *unmask;

	struct mount_table table;
	VEC(struct share) shares;
	struct share **by_mount;
	size_t left_out; /* mounts past the limit */
};

typedef VEC(struct file_view *) file_views;

/* Fills in the shares from the view's table. */
void shares_find(struct file_view *view, const struct mount_table *host, const struct scope *scope);
/* The same for a view of one mount, which must outlive it but for its root. */
void shares_find_in(struct file_view *view, const struct mount *mount,
		    const struct mount_table *host, const struct scope *scope);
void file_view_free(struct file_view *view);
void file_views_free(file_views *views);

/* The host's name for a mount's device and root, to be freed; NULL if it has none. */
char *find_on_host(const struct mount *mount, const struct mount_table *host,
		   const struct scope *scope);
/* Where a path of a mount lies in its file system, to be freed. */
char *mount_inner_path(const struct mount *mount, const char *path);
const struct mount *mount_with_id(const struct mount_table *table, int id);

/* The share that serves a path of the view, or NULL. */
struct share *share_at(const struct file_view *view, const char *path);
/* Where the view shows a host path through this share, to be freed; NULL if it does not. */
char *share_shows(const struct share *share, const char *host_path);
/* The reverse. A share that has no name on the host gives the view's. */
char *share_host_path(const struct share *share, const char *path);

static inline bool share_is_hosts(const struct share *share)
{
	return share->kind >= SHARE_SYSTEM;
}

static inline bool is_whole_host(const struct share *share)
{
	return streq(share->top->host, "/") && !share->top->unseen;
}

/* Below the top of a recursive bind, a mount matters by itself only if it can be written. */
static inline bool share_stands_alone(const struct share *share)
{
	return share_is_hosts(share) &&
	       (share == share->top || (share->writable && share == share->writable_top));
}

#define shares_each(share, views)     \
	vec_each(share##_view, views) \
		vec_each(share, &(*share##_view)->shares)
