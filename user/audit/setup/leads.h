/* Shared by the files that run in the searching child. Only sudo.c reads a file. */
#pragma once

#include "audit/setup/search.h"

#define DIRECTORY_ENTRIES 20000

/* The shares that show a host path, and the spot in each. */
struct sighting {
	struct spot spot;
	bool exists;
};

typedef VEC(struct sighting) sighting_list;

#define autosightings scoped(sightings_free)
void sight(struct searcher *searcher, const char *host_path, sighting_list *sightings);
void sightings_free(sighting_list *sightings);

/* startup.c: what the host later runs. */
void add_startup(struct searcher *searcher, const char *path, const struct known_name *name,
		 bool unused);
void add_startup_below(struct searcher *searcher, const char *top, const struct known_name *name);

/* own_secrets.c: those in the sandbox's own files. */
void find_own_secrets(struct searcher *searcher, const struct file_view *view);

/* sudo.c: whether the guest can become its root. */
void find_sudo(struct searcher *searcher);

/* walk.c: what lies in a share. */
void add_secret(struct searcher *searcher, struct spot *spot, const char *host_path,
		const struct known_name *name);
void add_device(struct searcher *searcher, struct spot *spot);
/* One of the places that may show that a share can be read or written. */
void add_sample(struct searcher *searcher, struct spot *spot, const char *host);
/* `type` is as readdir() gives it. */
void consider(struct searcher *searcher, struct share *share, const char *path, const char *host,
	      unsigned char type);
void walk_from(struct searcher *searcher, struct spot *start, const char *host, bool shallow);
