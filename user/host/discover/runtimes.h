/* The records that runc and crun keep of their containers. They outlive the runtime's process. */
#pragma once

#include <time.h>

#include "host/discover/engine.h"

struct runtime_record {
	char *path;
	const char *engine; /* NULL until the file has been read whole */
	pid_t pid;
	uint64_t start_time;
	struct timespec changed;
	bool by_root;
};

struct runtime_records {
	const string_list *extra_roots;	    /* each a runtime's --root; may be NULL */
	VEC(struct runtime_record) records; /* by path */
};

/* Reads only the files that are new. */
void runtime_records_refresh(struct runtime_records *records);
const struct runtime_record *runtime_records_find(const struct runtime_records *records, pid_t pid,
						  uint64_t start_time);
void runtime_records_free(struct runtime_records *records);

bool runtime_record_parse(const char *text, size_t size, struct runtime_record *record);
/* The runtime of that name on this host. Its version is unknown if several differ. */
void runtime_installed(const char *engine, struct engine_identity *identity);
/* A misspelt root would only make containers lose their names. */
int runtime_roots_check(const string_list *roots);
