/* Labelled paragraphs, of which the seccomp pages are made. */
#pragma once

#include "base/terminal.h"

/* The label stands in a column of its own, and the text wraps beside it. */
void print_labelled(FILE *out, enum tone tone, const char *label, const char *text);
/* "label (3)  a b c", or nothing for no names. */
void print_names(FILE *out, enum tone tone, const char *label, const string_list *names);
