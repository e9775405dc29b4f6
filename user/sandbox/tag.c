#include "sandbox/tag.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define ID_PREFIX "sandgauge-"
#define ID_DIGITS 12
/* Keeps a tag far above any limit that a person would set. */
#define TAG_BASE (0x5347ULL << 4 * ID_DIGITS)
#define KILL_PATIENCE (15 * SECOND)

int tag_new_id(char **id)
{
	uint64_t random;

	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		return fail_host_errno("cannot name the sandbox");
	*id = xasprintf(ID_PREFIX "%0*" PRIx64, ID_DIGITS, random >> (64 - 4 * ID_DIGITS));
	return 0;
}

bool tag_is_id(const char *text)
{
	return starts_with(text, ID_PREFIX) && strlen(text) == strlen(ID_PREFIX) + ID_DIGITS &&
	       strspn(text + strlen(ID_PREFIX), "0123456789abcdef") == ID_DIGITS;
}

static uint64_t tag_of(const char *id)
{
	return TAG_BASE | strtoull(id + strlen(ID_PREFIX), NULL, 16);
}

int tag_self(void *id)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_LOCKS, &limit) < 0)
		return -errno;
	limit.rlim_cur = tag_of(id);
	if (limit.rlim_max < limit.rlim_cur)
		limit.rlim_max = limit.rlim_cur;
	return setrlimit(RLIMIT_LOCKS, &limit) < 0 ? -errno : 0;
}

/* Through /proc, since prlimit() on another user's process needs CAP_SYS_RESOURCE. */
static bool bears_tag(pid_t pid, uint64_t tag)
{
	static const char heading[] = "Max file locks";
	autobuffer struct buffer limits = { 0 };
	const char *line;

	if (proc_read(pid, "limits", &limits) < 0)
		return false;
	line = strstr(buffer_text(&limits), heading);
	return line && strtoull(line + strlen(heading), NULL, 10) == tag;
}

/* A zombie leader may still have living threads. */
static bool is_alive(pid_t pid)
{
	autobuffer struct buffer status = { 0 };
	autofree char *state = NULL;
	uint64_t threads = 0;

	if (proc_read(pid, "status", &status) < 0)
		return false;
	state = proc_status_field(buffer_text(&status), "State");
	proc_status_number(buffer_text(&status), "Threads", 10, &threads);
	return threads > 1 || (state && !strchr("ZX", *state));
}

int tag_find(const char *id, pid_list *pids)
{
	autovec pid_list all = { 0 };

	TRY(proc_list_processes(&all));
	vec_each(pid, &all)
		if (bears_tag(*pid, tag_of(id)) && is_alive(*pid))
			*vec_push(pids) = *pid;
	return 0;
}

/* Whether the process was tagged and may need another look. */
static bool kill_if_tagged(pid_t pid, uint64_t tag)
{
	autoclose int handle = -1;
	bool alive;

	if (!bears_tag(pid, tag))
		return false;
	/* Checked again once the process is held, in case its PID has just gone to another. */
	handle = syscall(SYS_pidfd_open, pid, 0);
	if (handle < 0 || !bears_tag(pid, tag))
		return false;
	alive = is_alive(pid);
	syscall(SYS_pidfd_send_signal, handle, SIGKILL, NULL, 0);
	return waitpid(pid, NULL, WNOHANG | __WALL) > 0 || alive;
}

int tag_kill_all(const char *id)
{
	uint64_t deadline = clock_now() + KILL_PATIENCE;

	for (useconds_t pause = 500;; pause += pause < 20000 ? pause / 2 : 0) {
		autovec pid_list all = { 0 };
		pid_t survivor = 0;

		TRY(proc_list_processes(&all));
		vec_each(pid, &all)
			if (kill_if_tagged(*pid, tag_of(id)))
				survivor = *pid;
		if (!survivor)
			return 0;
		if (clock_now() > deadline)
			return fail_host(EBUSY, "process %d does not end", survivor);
		usleep(pause);
	}
}

char *process_token(pid_t pid)
{
	struct proc_stat stat;

	if (!proc_stat_read(pid, &stat) || !is_alive(pid))
		return NULL;
	return xasprintf("%d:%" PRIu64, pid, stat.start_time);
}

pid_t process_of_token(const char *token)
{
	pid_t pid = token ? (pid_t)strtol(token, NULL, 10) : 0;
	autofree char *now = pid > 0 ? process_token(pid) : NULL;

	return streq(now, token) ? pid : 0;
}
