/* Ceilings, slack and answers for a terminal. */
#pragma once

#include "seccomp/questions.h"

/* `everything` also lists what is only counted otherwise: other ABIs, denials and each thread. */
void survey_print(FILE *out, const struct survey *survey, bool everything);
void survey_print_notes(FILE *out, const struct survey *survey);
void slack_print(FILE *out, const struct survey *survey, const struct trace *trace,
		 bool everything);
void answers_print(FILE *out, const struct survey *survey, const struct answers *answers);
