#include "axes/cves/devices.h"

#include "base/buffer.h"
#include "base/json_lookup.h"

char *qemu_devices(const string_list *arguments)
{
	autobuffer struct buffer text = { 0 };
	bool no_defaults = false, bare_board = false;

	for (size_t i = 1; i < arguments->count; i++) {
		const char *word = arguments->items[i],
			   *next = i + 1 < arguments->count ? arguments->items[i + 1] : "";

		word += starts_with(word, "--");
		/* A monitor can plug devices in, and a file can hold more. */
		if (starts_with(word, "mon:") ||
		    (is_one_of(word, "-readconfig", "-mon", "-monitor", "-qmp", "-qmp-pretty") &&
		     !streq(next, "none")))
			return NULL;
		no_defaults |= streq(word, "-nodefaults");
		if (is_one_of(word, "-machine", "-M")) {
			next += starts_with(next, "type=") ? strlen("type=") : 0;
			bare_board |= starts_with(next, "microvm") || starts_with(next, "virt");
		}
		/* These hold free text, which could look like the name of a device. */
		if (is_one_of(word, "-name", "-append", "-kernel", "-initrd", "-chardev") &&
		    !strstr(next, "websocket"))
			i++;
		else
			buffer_printf(&text, "%s ", word);
	}
	if (!no_defaults)
		return NULL;
	if (!bare_board)
		buffer_printf(&text, "ide-hd");
	return take(text.data);
}
