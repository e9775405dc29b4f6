/* posture: what a command run in the guest holds, which need not be what the guest's init holds. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/applet.h"

#define LANDLOCK_LAYER_LIMIT 16

static int copy_file(const char *heading, const char *path)
{
	FILE *file = fopen(path, "re");
	int byte;

	if (!file)
		return 1;
	fputs(heading, stdout);
	while ((byte = getc(file)) != EOF)
		putchar(byte);
	fclose(file);
	return 0;
}

/* A thread can tell how many layers it has only by how many more it may add. */
static _Noreturn void count_landlock_layers(void)
{
	const uint64_t handled = 1;
	long ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	int layers = LANDLOCK_LAYER_LIMIT;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	while (layers >= 0 && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0)
		layers--;
	if (layers >= 0 && errno == E2BIG)
		dprintf(STDOUT_FILENO, "Landlock:\t%d\n", layers);
	_exit(0);
}

static int run_posture(char **arguments)
{
	int status;

	(void)arguments;
	if (fork() == 0)
		count_landlock_layers();
	wait(NULL);
	status = copy_file("", "/proc/self/status");
	copy_file("AppArmor:\t", "/proc/self/attr/apparmor/current");
	return status;
}

static const struct applet posture_applet = { "posture", 0, run_posture };
REGISTRY_ADD(applets, posture_applet);
