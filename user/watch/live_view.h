/* The live view: keys and drawing, in a thread of its own. */
#pragma once

#include "watch/live_frame.h"
#include "watch/write_queue.h"

struct live_view {
	struct worker worker;
	struct fleet *fleet;
	struct write_queue *terminal;
	struct live_state state; /* under the fleet's lock */
};

int live_view_start(struct live_view *view, struct fleet *fleet, struct write_queue *terminal);
/* Takes the interval over. */
void live_view_show(struct live_view *view, struct interval *interval);
/* Gives the terminal back, and prints the latest drift there. A zeroed view is closed already. */
void live_view_close(struct live_view *view);
