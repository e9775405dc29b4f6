/* The syntax of a systemd unit and its drop-ins. */
#pragma once

#include "base/memory.h"

struct assignment {
	char *key, *value;
	char *origin; /* FILE:LINE */
	bool counts;  /* it is in a section that says how programs are run */
};

typedef VEC(struct assignment) assignment_list;

/* Appends. In the output of `systemctl cat`, an origin names the file that the line came from. */
int unit_parse(const char *text, const char *name, assignment_list *assignments);
/* Those of PATH.d/, in systemd's order. Adds their names to `files`. */
int unit_parse_drop_ins(const char *path, assignment_list *assignments, string_list *files);
void assignments_free(assignment_list *assignments);
