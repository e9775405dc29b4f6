/* Which devices a QEMU guest has, from the command line of its VMM. */
#pragma once

#include "base/memory.h"

/* Text that names them all, to be freed. NULL where the command line does not tell. */
char *qemu_devices(const string_list *arguments);
