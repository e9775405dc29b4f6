/*
 * The `setup` applet: setup BUDGET NAME TRIAL...
 *
 * NAME is the audit's own, which canary files bear and which is sent to its listeners. A TRIAL is
 * KIND:GROUP:SUBJECT. Its record has the kind "trial", and its place among the trials as its name.
 * Once a trial of a GROUP other than 0 has succeeded, the rest of that group are left out.
 * Where a trial's usual call is refused its detours are tried, and its DATA names the last one.
 * Engines pass arguments as JSON, so a byte that is not printable ASCII, or is %, comes as %XX.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "probes/protocol.h"

#define TRIAL_GROUP_LIMIT 2048
#define TARGET_PATIENCE_MS 3000

/* With what SUBJECT then is. Those on paths come first. */
enum trial_kind {
	TRIAL_READ,	  /* a path to open and close */
	TRIAL_WRITE,	  /* the same, for writing */
	TRIAL_CREATE,	  /* a directory for a canary; gives an enum canary_fate */
	TRIAL_REMOUNT,	  /* a mount to make writable, in a namespace that ends with the trial */
	TRIAL_PERMISSION, /* someone else's socket, which is never connected to */
	TRIAL_UNIX,	  /* our listener's path or @name; if empty, one that the guest makes */
	TRIAL_TCP,	  /* PORT ADDRESS of our listener */
	TRIAL_UDP,	  /* the same */
	TRIAL_TARGET,	  /* the same for a --reach target, which is sent nothing */
	TRIAL_PROXY,	  /* the proxy's PORT and VARIABLE, and HOST:PORT; gives 1 if it connects */
	TRIAL_NODE,	  /* the NUMBER of a disk to open, and a DIRECTORY for its node */
	TRIAL_SIGNAL,	  /* our canary process's PID */
	TRIAL_DESCRIPTOR, /* NUMBER INODE */
	TRIAL_TERMINAL,	  /* NUMBER ROWS COLUMNS, by which our terminal is known */
	TRIAL_VARIABLES,  /* how many ancestors to read as well; gives lines of variable_mark() */
	TRIAL_TEXT,	  /* a file of network settings */
	TRIAL_LINK,	  /* a symbolic link to read */
	TRIAL_CPUS,
	TRIAL_KIND_COUNT,
};

/* Other calls to the same end, which a filter that refuses the usual one may allow. */
enum detour {
	DETOUR_NONE,
	DETOUR_SENDTO, /* these three need no connection, and begin one by TCP Fast Open */
	DETOUR_SENDMSG,
	DETOUR_SENDMMSG,
	DETOUR_RING,
	DETOUR_TGKILL,
	DETOUR_TKILL,
	DETOUR_SIGQUEUE,
	DETOUR_PIDFD,
	DETOUR_MOUNT_SETATTR,
	DETOUR_COUNT,
};

static inline const char *detour_name(enum detour id)
{
	static const char *const names[DETOUR_COUNT] = {
		[DETOUR_SENDTO] = "sendto",
		[DETOUR_SENDMSG] = "sendmsg",
		[DETOUR_SENDMMSG] = "sendmmsg",
		[DETOUR_RING] = "io_uring",
		[DETOUR_TGKILL] = "tgkill",
		[DETOUR_TKILL] = "tkill",
		[DETOUR_SIGQUEUE] = "rt_sigqueueinfo",
		[DETOUR_PIDFD] = "pidfd_send_signal",
		[DETOUR_MOUNT_SETATTR] = "mount_setattr",
	};

	return names[id];
}

/* As a filter or a security module gives, and a network does not. */
static inline bool is_refusal(enum probe_outcome outcome, long error)
{
	return outcome == PROBE_KILLED ||
	       (outcome == PROBE_ERROR && (error == EPERM || error == EACCES || error == ENOSYS));
}

/* A full disk or table refuses today what it grants tomorrow. */
static inline bool is_shortage(long error)
{
	return error == ENOSPC || error == EDQUOT || error == EMFILE || error == ENFILE ||
	       error == ENOMEM || error == ENOBUFS || error == EAGAIN;
}

/* What could be done with a canary, as bits. */
enum canary_fate {
	CANARY_CREATED = 1 << 0,
	CANARY_RENAMED = 1 << 1,
	CANARY_REOPENED = 1 << 2, /* by a second name, from a rename or else a link */
};

#define CANARY_SUFFIX ".canary"
#define CANARY_MOVED_SUFFIX ".moved"
#define CANARY_SOCKET_SUFFIX ".socket"
#define CANARY_KEY '#'

#define VARIABLE_PLAIN ' '
#define VARIABLE_WITH_PASSWORD '@'
#define VARIABLE_NAME_LIMIT 128

/* All that is told of the value in NAME=value: 0 if it is empty, or if it is a URL with a password.
 */
static inline char variable_mark(const char *setting)
{
	size_t length = strspn(setting, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
					"abcdefghijklmnopqrstuvwxyz.-");
	const char *authority = strstr(setting, "://");

	if (!length || length > VARIABLE_NAME_LIMIT || setting[length] != '=' ||
	    !setting[length + 1])
		return 0;
	if (!authority)
		return VARIABLE_PLAIN;
	authority += strlen("://");
	length = strcspn(authority, "@/ ");
	return authority[length] == '@' && memchr(authority, ':', length) ? VARIABLE_WITH_PASSWORD
									  : VARIABLE_PLAIN;
}

static inline bool url_is_socks(const char *url)
{
	return strncasecmp(url, "socks", strlen("socks")) == 0;
}
