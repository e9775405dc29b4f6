/* `profile --verify`: runs a command under a profile, and names what the profile denied. */
#pragma once

#include "seccomp/profile/profile.h"

/* Takes what profile_write() gave, and may change the command. Returns as a command's run() does.
 */
int profile_verify(const struct profile *profile, const struct buffer *text,
		   const struct survey *result, string_list *command);
