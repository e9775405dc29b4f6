/* Which changes may close a finding, whatever the product. */
#pragma once

#include "model/finding.h"
#include "sandbox/editor.h"

typedef VEC(struct edit) edit_list;

/* The most thorough first. A finding that no setting closes gets none. */
void edits_for(const struct finding *finding, const string_list *workspaces, edit_list *edits);
void edit_free(struct edit *edit);
void edits_free(edit_list *edits);
bool edits_equal(const struct edit *left, const struct edit *right);
/* "stop sharing /home/ann", to be freed. */
char *edit_describe(const struct edit *edit);
