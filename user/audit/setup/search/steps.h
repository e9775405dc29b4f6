/* The parts of a search. Each file calls only those that stand above it here. */
#pragma once

#include "audit/setup/search/searcher.h"
#include "base/confined.h"

/* reader.c: has the parser run, with the files that it asks for. A PID of 0 is the host. */
int parse_files(struct searcher *searcher, const struct confined_parser *parser, pid_t pid,
		const cJSON *context, cJSON **result);

/* resolve.c */
struct resolution {
	char *path;	   /* with no link in it; its end may be absent */
	struct stat stat;  /* zeroed if it is */
	string_list links; /* those that were followed */
	bool was_refused;  /* so it may be there all the same */
};

/* As the host would follow a path. `path` stays NULL if it cannot be told. */
void resolve_on_host(struct searcher *searcher, const char *path, struct resolution *resolution);
void resolution_free(struct resolution *resolution);

/* startup.c: what the host later runs. */
bool can_write_any_share(const struct searcher *searcher);
void add_startup(struct searcher *searcher, const char *path, const struct known_name *name);
/* The known names of a home or a project, or else the system's. */
void find_startup_below(struct searcher *searcher, const char *top, unsigned int flag);

/* git.c: what the repositories' settings point to. */
void follow_repositories(struct searcher *searcher);

/* secrets.c */
void add_secret(struct searcher *searcher, struct exposure exposure);
void add_host_secret(struct searcher *searcher, const char *path, const struct known_name *name);
void find_known_secrets(struct searcher *searcher);
/* Those in the sandbox's own files. */
void find_own_secrets(struct searcher *searcher, const struct file_view *view);

/* sockets.c */
void add_socket(struct searcher *searcher, struct file *file, const struct known_name *name);
void find_sockets(struct searcher *searcher);

/* kernel.c: disks, and the kernel's settings. */
void add_device(struct searcher *searcher, struct file *file);
void find_kernel_files(struct searcher *searcher, struct share *share);
void find_node_directory(struct searcher *searcher);

/* links.c: files with a second name. `counts` is false where a name may be met twice. */
void add_link(struct searcher *searcher, struct share *share, const char *path,
	      const struct stat *status, bool counts);
void expose_links(struct searcher *searcher, bool all_were_counted);
/* Whether a secret with a second name lies on its file system. */
bool may_link_to_secret(const struct searcher *searcher, const struct file *place);

/* samples.c: the files that show whether a share can be read or changed. */
enum sample {
	SAMPLE_READ = 1 << 0,
	SAMPLE_WRITE = 1 << 1,
	SAMPLE_OWNED = 1 << 2, /* or else open to a lesser change */
};

/* The kinds that the part of the share around this path may still lack. */
unsigned int samples_wanted(const struct searcher *searcher, const struct share *share,
			    const char *path);
void add_sample(struct searcher *searcher, struct file *file);

/* walk.c */
enum walk_goal {
	WALK_NAMES = 1 << 0, /* secrets, start-up files, sockets and devices */
	WALK_SAMPLES = 1 << 1,
	WALK_LINKS = 1 << 2,
	WALK_COUNTS_LINKS = 1 << 3,
	WALK_LINKS_TO_SECRETS = 1 << 4, /* which WALK_NAMES finds too */
};

/* False, with an omission, if a limit cut it short. */
bool walk_from(struct searcher *searcher, struct file *start, unsigned int goals);

/* sudo.c: whether the guest can become its root. */
void find_sudo(struct searcher *searcher);

/* order.c */
void search_everything(struct searcher *searcher);
