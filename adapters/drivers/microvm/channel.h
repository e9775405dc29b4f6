/* The host's end of the line to a microVM's agent. All that comes over it is untrusted. */
#pragma once

#include "probes/agent_protocol.h"
#include "sandbox/adapter.h"

struct channel {
	/* Owned, non-blocking, and -1 where there is none. */
	int to_guest, from_guest;
	int log;	   /* the VMM's own messages */
	int ended;	   /* readable once the VMM has ended */
	const char *peer;  /* what that is called, if it is no VMM */
	bool short_frames; /* the port interrupts only when bytes arrive, not while some remain */
	bool heard;	   /* the agent has announced itself */

	/* Private. */
	struct frame_decoder decoder;
	uint16_t id;
	bool greeted;
	struct buffer last_words; /* the end of the console and the log */
	char *failure;		  /* why the guest will never answer again */
};

#define CHANNEL_CLOSED \
	((struct channel){ .to_guest = -1, .from_guest = -1, .log = -1, .ended = -1 })

/* Each fails with -ECONNRESET and the last words once the VMM has ended or the guest crashed. */

/* Waits for the agent. `greeting`, to be freed, says why it lacks the host's tools, or is "". */
int channel_greet(struct channel *channel, uint64_t timeout, char **greeting);
/* Lets time pass, unless the VMM ends or we are signalled. */
int channel_pause(struct channel *channel, uint64_t duration);
/* The file goes into AGENT_FILES. With no data it is a copy of the agent's own program. */
int channel_put(struct channel *channel, const char *name, const void *data, size_t size,
		uint64_t timeout);
/* As an adapter's run(). */
int channel_run(struct channel *channel, const struct guest_command *command,
		struct child_result *result);
void channel_close(struct channel *channel);
