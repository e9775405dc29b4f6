/*
 * The live view: keys and drawing, in a thread of its own so that a stuck terminal stalls no count.
 */
#pragma once

#include "watch/live_frame.h"
#include "watch/worker.h"

struct live_view {
	struct worker worker;
	struct fleet *fleet;
	struct live_state state; /* under the fleet's lock */
};

int live_view_start(struct live_view *view, struct fleet *fleet);
/* Takes the interval over. */
void live_view_show(struct live_view *view, struct interval *interval);
/* Gives the terminal back, and prints the latest drift there. A zeroed view is closed already. */
void live_view_close(struct live_view *view);
