/* What audits come to, in plain words. The caller frees each result. */
#pragma once

#include "verdict/report.h"

/* What code in the sandbox can do to its user, in a sentence or two. */
char *answer_write(const struct assessed *subject);
/* The same for all the audits of a report, which must have one. */
char *answer_write_all(const struct report *report);
/* TONE_BAD if anything is known to be open, and TONE_GOOD only if the set-up is proved closed. */
enum tone answer_tone(const struct assessed *subject);
/* What was not measured, or NULL. */
char *answer_gaps(const struct assessed *subject);
/* Its two parts, each NULL if it is empty. */
char *answer_unasked(const struct assessed *subject);
char *answer_undecided(const struct assessed *subject);

typedef VEC(const struct assessed *) subject_list;
/* The audits of a report, the one with the gravest answer first. */
void subjects_by_gravity(const struct report *report, subject_list *subjects);
