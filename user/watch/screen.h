/* The whole terminal, taken over and given back however the program ends. One at a time. */
#pragma once

#include "watch/worker.h"

/* Whether standard output is a terminal that can be drawn on, and we are in its foreground. */
bool screen_available(void);
/* Wakes `painter` whenever the screen must be drawn afresh. */
void screen_enter(struct worker *painter);
/* Gives the codes that remain to be written, since the terminal may be stalled. */
const char *screen_leave(void);
/* Where keys can be read, or -1. */
int screen_keyboard(void);
void screen_size(int *rows, int *columns);
/* False while we are in the background. */
bool screen_taken(void);
