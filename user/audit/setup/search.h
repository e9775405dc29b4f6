/*
 * Looks through the shares for what matters, by names and permissions alone. A file system may
 * hang, so a child does it, and leaves what it finds in memory that we share.
 */
#pragma once

#include "audit/setup/allowances.h"
#include "audit/setup/names.h"
#include "audit/setup/reach.h"
#include "audit/setup/shares.h"
#include "audit/setup/sudo_rules.h"

#define SPOT_LIMIT 768
#define LEAD_LIMIT 2048
#define OMISSION_LIMIT 32
#define SEARCH_TEXT_SIZE (1 << 20)
/* Of all the paths that the guest is to try, which must fit on a command line. */
#define SPOT_TEXT_LIMIT (48 << 10)

enum spot_use {
	USE_READ = 1 << 0,
	USE_WRITE = 1 << 1,  /* change a file, create in a directory, or connect to a socket */
	USE_SAMPLE = 1 << 2, /* the same, as one of many of which any will do */
	USE_REMOUNT = 1 << 3,
};

/* A file that a view shows. What the guest does overrules what the permissions suggest. */
struct spot {
	struct share *share;
	const char *path, *host;
	struct stat status;
	unsigned int uses;
	struct reach read, write, remount;
	bool renames, reopens; /* a directory's canary */
	struct reach beside;   /* a socket's: our own in the same directory */
};

enum lead_kind {
	LEAD_READ,
	LEAD_WRITE,
	LEAD_REMOUNT,
	LEAD_WORKSPACE,
	LEAD_STARTUP,
	LEAD_SECRET,
	LEAD_SOCKET,
	LEAD_DEVICE,
	LEAD_KERNEL_FILE,
};

enum way {
	WAY_DIRECT, /* the spot is the item, or lies in it */
	WAY_CREATE, /* the item is absent, and the spot is a directory above it */
	WAY_RENAME, /* the spot is a directory in which the item, or what holds it, can be moved */
};

/* One way in which the guest may get at an item. An item's leads are in order, the plainest first.
 */
struct lead {
	enum lead_kind kind;
	enum way way;
	const char *item; /* a host path */
	const struct known_name *name;
	bool unused; /* nothing shows that the host uses the tool which would run it */
	struct spot *spot;
};

struct omission {
	const char *path, *why;
	bool by_design; /* no limit was met */
};

struct sudo {
	const char *program;
	enum sudo_grant grant;
};

struct search {
	struct spot spots[SPOT_LIMIT];
	struct lead leads[LEAD_LIMIT];
	struct omission omissions[OMISSION_LIMIT];
	size_t spot_count, lead_count, omission_count;
	uint64_t entries; /* that were listed */
	struct sudo sudo;

	/* Private. */
	struct share *volatile busy_with;
	volatile uint64_t steps;
	volatile bool finished;
	size_t text_size, spot_text_size;
	char text[SEARCH_TEXT_SIZE];
};

struct search_plan {
	const file_views *views;
	const struct territory *territory;
	const struct credentials *credentials; /* the guest's, or those of what serves its files */
	const struct allowances *allowances;
	const struct credentials *root; /* those that sudo would give it; NULL where none could */
	bool for_writes, for_secrets;
	bool host_kernel, may_remount;
};

/* Marks the shares that do not answer as stalled. */
int search_run(const struct search_plan *plan, struct search **search);
void search_free(struct search *search);

/* These follow no link, and return as open() does. The second takes a path of the view. */
int host_open(const char *path, int flags);
int share_open(const struct share *share, const char *path, int flags);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declared name. */
#define leads_each(one, search)                                          \
	for (const struct lead *one = (search) ? (search)->leads : NULL; \
	     one && one < (search)->leads + (search)->lead_count; one++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The rest is for the child. */

struct searcher {
	const struct search_plan *plan;
	struct search *search;
};

void search_everything(struct searcher *searcher);
void search_omit(struct search *search, const char *path, const char *why, bool by_design);
/* Leaves the share out in part, unless the guest would meet that error too. */
void search_note_error(struct searcher *searcher, const struct share *share, int error);
/* Whether it did not answer, or a mount on the way to it. */
bool lies_behind_stall(const struct share *share);
/* Fills in a spot, unless there is nothing at that path. Its strings are the caller's. */
bool spot_inspect(struct searcher *searcher, struct share *share, const char *path,
		  struct spot *spot);
/* Keeps the lead, and a copy of its spot. */
void lead_add(struct searcher *searcher, struct lead lead, unsigned int uses);
